"""The page in real Chromium, at the width of a phone."""

import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support import expected_conditions as until
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.waiting import eventually
from tests.support.world import configure

pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromium and chromedriver")
QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"


@pytest.fixture
def phone(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("google-chrome")
    flags = [*QUIET.split(), "--disable-component-update", f"--user-data-dir={tmp_path}/browser"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.add_experimental_option("mobileEmulation", {"deviceMetrics": {"width": 375, "height": 700}})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser


def press(browser, label):
    WebDriverWait(browser, 60).until(
        until.element_to_be_clickable((By.XPATH, f"//*[starts-with(text(), '{label}')]"))
    ).click()


def shows(browser, text):
    return eventually(lambda: text in browser.find_element(By.TAG_NAME, "body").text)


def test_a_wrapped_commands_ask_is_approved_from_the_page(serve, phone, world, home, tmp_path):
    configure(home, "approvals:\n  unattended_mode: wait\n  timeout: 100\n")
    _, url, token = serve()
    phone.get(url)
    phone.find_element(By.ID, "secret").send_keys(token + "\n")
    shows(phone, "Nothing is waiting")
    line = "rm -rf notes # <img src=x onerror=alert(1)> " + "long" * 40
    with subprocess.Popen(["shellguard", "wrap", "--unattended", "--", "bash", "-c", line]) as agent:
        shows(phone, "2 exist nowhere else: notes/ideas.md, notes/todo.md")
        assert shows(phone, "<img src=x") and not phone.find_elements(By.TAG_NAME, "img")
        assert phone.execute_script("return document.documentElement.scrollWidth") <= 375
        assert (world / "notes").exists()
        phone.save_screenshot(tmp_path / "asks.png")
        press(phone, "Approve once")
    assert agent.returncode == 0 and not (world / "notes").exists()
    phone.refresh()
    press(phone, "Decisions")
    shows(phone, "page · files.recursive_delete")
    phone.save_screenshot(tmp_path / "decisions.png")
    press(phone, "Checkpoints")
    press(phone, "2 deleted")
    shows(phone, "+only copy of notes/ideas.md")
    phone.save_screenshot(tmp_path / "checkpoints.png")
    phone.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 1200, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    )
    phone.save_screenshot(tmp_path / "wide.png")
