import sys

for line in sys.stdin:
    fields = line.split()
    if fields[8] == "200" and fields[9] != "-":
        print(f"{fields[0]}\t{fields[9]}")
