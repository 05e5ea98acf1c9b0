"""The report in a real browser, and its tables in a real LaTeX."""

import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from experiments import Study, load_settings, run_study

HOSTILE = "</script><img src=x onerror=window.owned=1> 50%_&"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    arms = {"noncooperative": {}, HOSTILE: {"strategy": "ro-hcld"}}
    study = Study(scenario=load_settings(changes={"duration_s": 150, "warmup_s": 30}), strategies=arms, seeds=2)
    return run_study(study, tmp_path_factory.mktemp("study"), jobs=1).folder


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_works_offline_fits_the_screen_and_keeps_text_as_text(folder, width):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto((folder / "report.html").as_uri())
        page.locator(".player .choices button").last.click()
        slider = page.locator(".player input[type=range]")
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        assert float(slider.input_value()) == 1
        assert HOSTILE in page.inner_text("body") and page.evaluate("window.owned") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        links = page.eval_on_selector_all("a[href]", "all => all.map(link => link.getAttribute('href'))")
    files = [link for link in links if not link.startswith("#")]
    assert files and all((folder / link).exists() for link in files)
    assert errors == [] and all(url.startswith(("file:", "data:", "blob:")) for url in requests)
    assert (folder / "report.html").stat().st_size < 5e6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_every_table_compiles_and_fits_the_page(folder, tmp_path):
    tables = "\\clearpage\n".join(file.read_text() for file in sorted(folder.rglob("*.tex")))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Overfull" not in done.stdout and "too large" not in done.stdout
    assert "noncooperative" in (folder / "comparison.tex").read_text().partition("\\label")[0]
