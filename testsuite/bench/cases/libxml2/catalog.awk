# Prints a catalog that its own DTD and catalog.xsd accept.  Needs seed and books.

function pick(choices) {
  return (seed = seed * 69621 % 2147483647) % choices
}

function word(    text, syllables) {
  for (syllables = 1 + pick(4); syllables; syllables--)
    text = text substr("kamiratosunelopidevu", 1 + 2 * pick(10), 2)
  return text
}

function phrase(words,    text) {
  for (text = word(); --words; text = text " " word())
    if (!pick(15))
      text = text " " oddities[1 + pick(5)]
  return text
}

function paragraph(    stresses) {
  printf "    <p>%s", phrase(3 + pick(20))
  for (stresses = pick(3); stresses; stresses--)
    printf " <em>%s</em> %s", word(), phrase(1 + pick(10))
  print "</p>"
}

function book(number,    left) {
  printf "  <book code=\"%s-%d\" lang='%s'>\n", word(), number, substr("enenfrde", 1 + 2 * pick(4), 2)
  if (!pick(8))
    print "    <!-- " word() " -->"
  print "    <title>" phrase(1 + pick(5)) "</title>"
  for (left = 1 + pick(3); left; left--)
    print "    <author>" phrase(2) "</author>"
  printf "    <published>%d-%02d-%02d</published>\n", 1900 + pick(120), 1 + pick(12), 1 + pick(28)
  printf "    <price>%d.%d</price>\n", pick(90), 5 * pick(2)
  for (left = pick(5); left; left--)
    paragraph()
  print "  </book>"
}

BEGIN {
  split("&amp; &#8212; &press; café <![CDATA[<raw>]]>", oddities)
  print "<?xml version='1.0' encoding='UTF-8'?>\n<!DOCTYPE c:catalog ["
  print "<!ENTITY press 'The Press'> <!ELEMENT c:catalog (book+)>"
  print "<!ATTLIST c:catalog xmlns:c CDATA #REQUIRED>"
  print "<!ELEMENT book (title, author+, published, price, p*)>"
  print "<!ATTLIST book code ID #REQUIRED lang (en | fr | de) 'en'> <!ELEMENT p (#PCDATA | em)*>"
  for (leaf = split("title author published price em", leaves); leaf; leaf--)
    print "<!ELEMENT " leaves[leaf] " (#PCDATA)>"
  print "]>\n<c:catalog xmlns:c='urn:catalog'>"
  for (number = 1; number <= books; number++)
    book(number)
  print "</c:catalog>"
}
