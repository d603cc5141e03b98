"""Debian's Chromium, without a window."""

from selenium import webdriver
from selenium.webdriver.chrome.service import Service


def open_browser(width=1440, height=1000):
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    # Its sandbox can't start as root or in most containers, and it sees only the test's own pages.
    flags = (
        "headless no-sandbox disable-gpu disable-dev-shm-usage disable-background-networking no-proxy-server"
    )
    for flag in [*flags.split(), "disable-component-update", f"window-size={width},{height}"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
