# Prints a kernel's symbol map with `count` names, made of common words that `seed` picks.
function random(limit) {
  seed = seed * 16807 % 2147483647
  return seed % limit
}

function name(    text, left) {
  text = (random(8) ? "" : "__") words[1 + random(word_count)]
  for (left = 1 + random(4); left > 0; left--)
    text = text "_" words[1 + random(1 + random(word_count))]
  return text
}

function symbol(type, text) {
  printf "ffffffff81%06x %s %s\n", address, type, text
  address += 16 * (1 + random(8))
}

BEGIN {
  word_count = split("init get set read write dev alloc free show store event trace register " \
    "remove update acpi pci net sock inode page queue lock irq timer sched ext4 xfs tcp ipv6 usb " \
    "drm bpf perf cgroup crypto block request buffer handler probe resume suspend flush map", words)
  symbol("T", "_text")
  symbol("T", "_stext")
  while (count-- > 0) symbol(substr("tttTTdrb", 1 + random(8), 1), name())
  symbol("T", "_etext")
}
