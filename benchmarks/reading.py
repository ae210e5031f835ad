"""Time and memory to read a data file, each in a process of its own.

python benchmarks/reading.py [ROWS ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

MAKE = """
import sys
import numpy as np
import polars as pl

rows, folder, rng = int(sys.argv[1]), sys.argv[2], np.random.default_rng(1)
table = pl.DataFrame({f"x{n}": rng.normal(size=rows).round(6) for n in range(10)})
table = table.with_columns(site="site " + pl.Series(rng.integers(0, 500, rows)).cast(pl.String))
table.write_csv(f"{folder}/plain.csv")
table.write_csv(f"{folder}/semicolons.csv", separator=";", decimal_comma=True)
table.write_csv(f"{folder}/from-r.csv", quote_style="non_numeric", line_terminator="\\r\\n")
table.write_parquet(f"{folder}/table.parquet")
"""
READ = """
import resource, sys, time
start = time.perf_counter()
from bayesdeck.scenarios.data.read import read_table

table = read_table(sys.argv[1], ["x*", "site"])
columns = [table.numbers(name) for name in table.matching("x*")], table.labels("site")
used = resource.getrusage(resource.RUSAGE_SELF)
print(f"{time.perf_counter() - start:6.2f} s  {used.ru_utime + used.ru_stime:6.2f} CPU s", end="")
print(f"  {used.ru_maxrss / 1024:5.0f} MB")
"""

for rows in sys.argv[1:] or ["1000", "1000000", "10000000"]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", MAKE, rows, folder], check=True)
        for path in sorted(Path(folder).iterdir()):
            print(f"{int(rows):>10,} rows  {path.name:15}", end="", flush=True)
            subprocess.run([sys.executable, "-c", READ, path], check=True)
