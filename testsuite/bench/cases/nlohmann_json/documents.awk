# Prints `count` JSON documents, one a line.  `seed` picks the values and how common each type is.
function random(limit) {
  seed = seed * 16807 % 2147483647
  return seed % limit
}

function word(    text, left) {
  for (left = 3 + random(9); left > 0; left--) text = text sprintf("%c", 97 + random(26))
  return text
}

function sentence(    text, left) {
  text = word()
  for (left = random(5); left > 0; left--) text = text separators[1 + random(12)] word()
  return text
}

function members(depth, named,    text, left) {
  for (left = 2 + random(7); left > 0; left--)
    text = text (named ? "\"" word() "\": " : "") value(depth + 1) (left > 1 ? ", " : "")
  return named ? "{" text "}" : "[" text "]"
}

function value(depth,    type) {
  type = types[random(type_count)]
  if (type == "nested" && depth < 4) return members(depth, random(3) > 0)
  if (type == "integer") return random(10 ^ (1 + random(8))) - 20
  if (type == "real") return random(100000) "." random(1000) (random(8) ? "" : "e-" random(12))
  if (type == "literal") return random(3) ? (random(2) ? "true" : "false") : "null"
  return "\"" sentence() "\""
}

BEGIN {
  split(" | | | | | | |, |-|\\n|\\\"|\\u00e9", separators, "|")
  split("nested string integer real literal", names)
  for (i = 1; i <= 5; i++)
    for (weight = 2 + random(3); weight > 0; weight--) types[type_count++] = names[i]
  while (count-- > 0) print members(0, 1)
}
