import subprocess
import sys

from support import PACKAGE, PROGRAM, ROOT, TASK


def test_generated_code_matches_the_protos(tmp_path):
    def files(root):
        return {path.name: path.read_text() for path in root.glob("kernelgate/v1/*_pb2.py*")}

    subprocess.run([ROOT / "scripts/generate-python", tmp_path], check=True)
    assert files(tmp_path) and files(tmp_path) == files(PACKAGE), "run scripts/generate-python"


def test_installs_and_works_outside_the_repository(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    pip += ["--no-build-isolation", "--no-compile", "--target", tmp_path, PACKAGE]
    subprocess.run(pip, check=True)
    program = f"import kernelgate as k; print(k.__file__, k.Client().get_task({TASK!r}).name)"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.strip() == f"{tmp_path}/kernelgate/__init__.py {TASK}"
    assert (tmp_path / "kernelgate/py.typed").exists()
    assert (tmp_path / "kernelgate/v1/grade_pb2.pyi").exists()
    version = subprocess.check_output([PROGRAM, "--version"], text=True).split()[1]
    assert (tmp_path / f"kernelgate-{version}.dist-info").exists()
