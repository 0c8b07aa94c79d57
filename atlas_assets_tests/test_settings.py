import re

import pytest

from atlas_assets.errors import UsageError
from atlas_assets.settings import Settings, is_known
from atlas_assets_tests.home import ROOT

CLEAN = 'watch = "pncp 4314902"\ncontact = "João"\n\n[pncp]\nbase_url = "http://espelho"\n'


def load(folder, content, name="atlas.toml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Settings.load(folder)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN, CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16"), CLEAN.encode("cp1252"), CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"), CLEAN.replace(" ", "\xa0"), CLEAN.replace("watch", "ATLAS_WATCH"),
        CLEAN.replace("base_url", "Base-URL"), f"[atlas]\n{CLEAN}",
        CLEAN.replace('"pncp 4314902"', '["pncp", 4314902]'),
    ],
    ids=range(11),
)  # fmt: skip
def test_the_file_reads_the_same_however_it_was_saved(tmp_path, content):
    settings = load(tmp_path, content)

    assert settings.items("watch") == ["pncp", "4314902"]
    assert (settings.text("contact"), settings.text("pncp_base_url")) == ("João", "http://espelho")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('semi_automatd = "atlas_contratos"', "semi_automatd is not a setting: did you mean semi_automated"),
        (CLEAN + 'token = "x"', "pncp_token is not a setting: put token above the first"),
        (r'storage_url = "C:\Users\ana"', "single quotes"),
        (r'storage_url = "D:\temp\novo"', "single quotes"),
        ("watch = “pncp”", "line 1.*straight quotes"),
        ("watch = " + "[" * 5000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_mistake_in_the_file_is_named(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        load(tmp_path, content)


def test_the_name_that_notepad_gives_is_not_passed_over(tmp_path):
    with pytest.raises(UsageError, match=r"rename it to atlas\.toml"):
        load(tmp_path, CLEAN, "atlas.toml.txt")


def test_a_misspelt_variable_is_an_error_and_another_program_s_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("ATLAS_PROJECT_ID", "x")
    monkeypatch.setenv("ATLAS_CONTACT", "Ana")
    assert load(tmp_path, CLEAN).text("contact") == "Ana"

    monkeypatch.setenv("ATLAS_DATABASE_URI", "postgresql://db/atlas")
    with pytest.raises(UsageError, match="did you mean ATLAS_DATABASE_URL"):
        Settings.load(tmp_path)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("PNPC_BASE_URL", "PNCP_BASE_URL"), ("TCERS_INTERVAL", "TCE_RS_INTERVAL"), ("PNCP_URL", "PNCP_BASE_URL")],
)
def test_a_misspelt_source_is_not_left_on_its_official_host(tmp_path, monkeypatch, typed, meant):
    for name in ("API_BASE_URL", "TCE-RS_BASE_URL", "WIKIDATA_INTERVAL"):
        monkeypatch.setenv(f"ATLAS_{name}", "1")
    load(tmp_path, CLEAN).check_sources(["pncp", "tce-rs"])
    with pytest.raises(UsageError, match="espelho_base_url names no source"):
        load(tmp_path, 'espelho_base_url = "x"').check_sources(["pncp", "tce-rs"])

    monkeypatch.setenv(f"ATLAS_{typed}", "1")
    with pytest.raises(UsageError, match=f"did you mean ATLAS_{meant}"):
        load(tmp_path, CLEAN).check_sources(["pncp", "tce-rs"])


def test_every_setting_that_is_read_or_documented_is_known():
    text = "".join(path.read_text() for path in (*ROOT.glob("atlas_assets/**/*.py"), *ROOT.glob("docs/*.md")))
    read = re.findall(r'settings\.(?:text|items|number|flag)\(\s*"(\w+)"', text)
    named = map(str.lower, re.findall(r"\bATLAS_(?!TEST_|HOME\b)([A-Z0-9_]+[A-Z])\b", text))

    assert len(read) > 30
    assert {name for name in (*read, *named) if not is_known(name)} == set()
