# Replaces every count of a text profile by a seeded random one, from zero to near overflow, gives
# counts to probes that had none, and adds false call targets.  Half of the profiles are passed off as
# sampled, so that their counts go through inference.
function count(kind) {
  kind = rand()
  if (kind < 0.15) return 0
  if (kind < 0.17 && huge) return "9000000000000000000"
  return sprintf("%.0f", 10 ^ (rand() * 7))
}

BEGIN {
  srand(seed)
  huge = rand() < 0.1
}

$1 == "#|" && $2 == "source" && rand() < 0.5 { $3 = "samples" }
$1 == "#|" && $2 == "function" { names[name_count++] = $3 }

/^\[/ {
  sub(/:[0-9]+:[0-9]+$/, "")
  print $0 ":" count() ":" count()
  last = 0
  next
}

/^ [0-9]+: / {
  probe = $1 + 0
  while (++last < probe)
    if (rand() < 0.5) print " " last ": " count()
  line = " " $1 " " count()
  for (i = 3; i <= NF; i++) {
    sub(/:[0-9]+$/, "", $i)
    line = line " " $i ":" count()
  }
  if (NF > 2) line = line " " names[int(rand() * name_count)] ":" count()
  print line
  next
}

{ print }
