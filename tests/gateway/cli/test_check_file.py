import json

from typer.testing import CliRunner

from gateway.cli.main import app
from tests.documents import docx, paragraph


def test_a_file_is_shown_as_the_model_would_read_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.docx").write_bytes(docx(paragraph("mail amy@example.com")))
    (tmp_path / "a.csv").write_text("mail;sum\namy@example.com;1.234\n")
    (tmp_path / "a.bin").write_bytes(bytes(range(256)))

    shown = CliRunner().invoke(app, ["check", "--file", "a.csv"])
    assert shown.exit_code == 0
    assert "[EMAIL_ADDRESS_1] | 1.234" in shown.stdout
    assert "decimals or thousands" in " ".join(shown.stdout.split())

    lines = "\n".join(json.dumps({"file": name}) for name in ("a.docx", "a.bin", "absent.pdf"))
    (tmp_path / "lines").write_text(lines)
    result = CliRunner().invoke(app, ["check", "--jsonl", "lines"])
    read, unreadable, absent = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, read["action"], read["text"]) == (1, "rewrite", "mail [EMAIL_ADDRESS_1]")
    assert unreadable["error"].startswith("I could not use the file: it is not a kind")
    assert "absent.pdf cannot be read" in absent["error"]
