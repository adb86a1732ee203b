BEGIN { FS = OFS = "\t" }

# Joining "" makes the key a string, or words such as "nan" could compare as numbers.
$1 "" != current { if (NR > 1) print current, total; current = $1 ""; total = 0 }
{ total += $2 }
END { if (NR) print current, total }
