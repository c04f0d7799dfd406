import subprocess
import sys

SCRIPT = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
from gateway.cli.main import main
main()
"""


def test_help_imports_no_library_but_typer():
    ran = subprocess.run([sys.executable, "-c", SCRIPT, "--help"], capture_output=True, text=True, check=True)
    packages = {name.partition(".")[0] for name in ran.stderr.split() if not name.startswith("_sysconfigdata")}
    assert "doctor" in ran.stdout
    assert packages - sys.stdlib_module_names - {"annotated_doc", "shellingham"} == {"gateway", "typer"}
    assert "asyncio" not in packages
