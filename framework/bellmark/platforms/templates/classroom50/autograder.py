"""Classroom 50 runs this in the student's checkout."""

import subprocess
import sys
from pathlib import Path

sys.exit(subprocess.call([sys.executable, "-I", str(Path(__file__).parent / "grader/start.py"), "."]))
