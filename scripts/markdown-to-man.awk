# Turns the Markdown of docs/ into man macros: headings, code, lists, and tables as tagged lists.

function literal(text,    parts, count, i) {
  count = split(text, parts, "\\")
  text = parts[1]
  for (i = 2; i <= count; i++)
    text = text "\\e" parts[i]
  gsub(/-/, "\\-", text)
  return "\\&" text
}

function embolden(text, mark,    parts, count, i) {
  count = split(text, parts, mark)
  text = parts[1]
  for (i = 2; i <= count; i++)
    text = text (i % 2 ? "\\fR" : "\\fB") parts[i]
  return text
}

function prose(text) {
  gsub(/^ +| +$/, "", text)
  while (match(text, /\[[^]]*\]\(/))
    text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, RLENGTH - 3) " (" \
           substr(text, RSTART + RLENGTH)
  return embolden(embolden(literal(text), "`"), "[*][*]")
}

function table_row(row,    cells, count, i) {
  gsub(/\\[|]/, "\001", row)
  count = split(row, cells, "|") - 1
  for (i = 2; i <= count; i++) {
    gsub(/\001/, "|", cells[i])
    cells[i] = prose(cells[i])
    if (!in_table)
      headings[i] = cells[i]
    else if (i == 2)
      print ".TP\n" cells[i]
    else
      print (count > 3 ? headings[i] ": " : "") cells[i] "\n.br"
  }
  in_table = 1
}

/^ *```/ { in_code = !in_code; print in_code ? ".PP\n.nf" : ".fi"; next }
in_code { print literal($0); next }
/^[|][-:| ]+$/ { next }
/^[|]/ { table_row($0); next }
{ in_table = 0 }
/^$/ { wants_paragraph = 1; next }
/^# / { print ".SH " toupper(substr($0, 3)); wants_paragraph = 0; next }
/^##+ / { sub(/^#+/, ""); print ".SS " prose($0); wants_paragraph = 0; next }
/^- / { print ".IP \\(bu 2\n" prose(substr($0, 3)); wants_paragraph = 0; next }
{
  if (wants_paragraph)
    print ".PP"
  wants_paragraph = 0
  print prose($0)
}
