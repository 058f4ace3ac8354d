package render_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/render"
)

func TestMarkdownAsModelsWriteItShowsNoStrayMarks(t *testing.T) {
	for _, c := range []struct {
		markdown, want string // want is empty if the marks are meant as text
		bold           []string
	}{
		{"**注意：**这是退款，**（不含税）**金额。", "注意：这是退款，（不含税）金额。", []string{"注意：", "（不含税）"}},
		{`请看**"订单"**和**[备注]**的内容`, `请看"订单"和[备注]的内容`, []string{`"订单"`, "[备注]"}},
		{"これは**「重要」**です。**完了しました。**Next", "これは「重要」です。完了しました。Next", []string{"「重要」", "完了しました。"}},
		{"サーバー*(本番)*と~~「旧」~~を***「必ず」***見る", "サーバー(本番)と「旧」を「必ず」見る", []string{"「必ず」"}},
		{"**환불(refund)**을 **50%**만 **`TKT-2`**에", "환불(refund)을 50%만 `TKT-2`에", []string{"환불(refund)", "50%", "TKT-2"}},
		{"金额为**$240.00**，共**3**笔", "金额为$240.00，共3笔", []string{"$240.00", "3"}},
		{"**หมายเหตุ:**คืนเงิน", "หมายเหตุ:คืนเงิน", []string{"หมายเหตุ:"}},
		{"و**«مهم»** ה**(חשוב)**", "و«مهم» ה(חשוב)", []string{"«مهم»", "(חשוב)"}},
		{"**Note:**text, **Total: **5 and **50%**off", "Note:text, Total: 5 and 50%off", []string{"Note:", "Total: ", "50%"}},
		{"**a** then: **b**, **1**2", "a then: b, 12", []string{"a", "b", "1"}},
		{"a|b\n-|-\nx<br>y|1<BR />2", "«a   | b\n----|----\nx y | 1 2»", nil},
		{"one<br/>two `<br>` \\<br>", "one\ntwo `<br>` <br>", nil},

		{markdown: "2*3*4 and 2**8 + 3**2"},
		{markdown: "2 ** n, (a)**b and (c)**d"},
		{markdown: "pass **kwargs and **options"},
		{markdown: "报告_最终_版 和 价格 * 数量 * 折扣"},
		{markdown: "цена*(1+x) и сумма*(2)"},
	} {
		messages := render.Agent(agent, c.markdown)
		requireSound(t, messages...)
		assert.Equal(t, agent+", in its own words\n"+cmp.Or(c.want, c.markdown), seen(t, messages...))
		var bold []string
		for _, run := range find(blocks(t, messages...), "text") {
			if run.styled("bold") {
				bold = append(bold, string(run.Text))
			}
		}
		assert.Equal(t, c.bold, bold, c.markdown)
	}
}
