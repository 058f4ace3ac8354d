package render

// Spell shows exactly what text is, as a card shows a value: what cannot be seen is
// spelled out. It is for text that reaches another surface outside a [View].
func Spell(text string) string { return spellValue(text) }
