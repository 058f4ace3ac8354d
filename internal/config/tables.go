package config

import "github.com/countersign-dev/countersign/approvals"

// readTables reads a list of names, or a mapping from each name to its leading columns.
func readTables(n *node) (tables []string, columns []approvals.TableColumn) {
	if n.kind != mapping {
		for _, name := range n.items() {
			tables = append(tables, name.text())
		}
		return tables, nil
	}
	for _, table := range n.entries() {
		tables = append(tables, table.key)
		for _, column := range table.items() {
			switch {
			case column.kind != mapping:
				columns = append(columns, approvals.TableColumn{Table: table.key, Name: column.text()})
			case len(column.children) == 1:
				money := column.children[0]
				columns = append(columns, approvals.TableColumn{Table: table.key, Name: money.key, Currency: money.text()})
			default:
				column.reject("write one column and its currency, as in {price: USD}")
			}
		}
	}
	return tables, columns
}
