import itertools

from browser import open_browser
from rig import MARKUP, Case, eventually, halted

SHOWN_MARKUP = MARKUP.replace("\x1b", "\\x1b")


class Dashboard(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = open_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, node):
        self.browser.get("about:blank")
        self.browser.get_log("browser")
        self.browser.get(node.url)

    def each(self, selector, expression="element.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((element) => {expression})"
        return self.browser.execute_script(script, selector)

    def wait_for(self, selector, text=""):
        eventually(lambda: any(text in found for found in self.each(selector)), f"'{text}' in {selector}")

    def element(self, selector):
        self.wait_for(selector)
        return self.browser.find_element("css selector", selector)

    def go_to(self, view):
        self.element(f"header a[href='#{view}']").click()
        self.wait_for(f"#view-{view}")

    def assert_kept_to_itself(self, node):
        self.assertEqual(self.browser.get_log("browser"), [])
        loaded = self.browser.execute_script(
            "return performance.getEntriesByType('resource').map((each) => each.name)"
        )
        self.assertEqual([url for url in loaded if not url.startswith(f"{node.url}/")], [])

    def test_markup_and_escapes_stay_text(self):
        node = self.start(flags=self.input_file("regions", [f"{MARKUP}:{MARKUP}"]))
        node.write([f"ann:{MARKUP}"])
        node.status_when(halted, "the halt")
        self.open(node)
        self.wait_for(".notice", SHOWN_MARKUP)
        self.wait_for(".operator.halted", "fraud-check")
        for view in "tasks", "errors":
            self.go_to(view)
            self.wait_for("td", SHOWN_MARKUP)
        self.wait_for("td", "offset 0")
        self.go_to("stores")
        self.element("a[href='#stores/regions']").click()
        eventually(lambda: self.each("td code") == [SHOWN_MARKUP] * 2, "the row")
        self.assertEqual(self.each("main img, main script"), [])
        self.assert_kept_to_itself(node)

    def test_the_store_browser_searches_and_pages(self):
        node = self.start()
        node.write(f"c{number:02}:{number}" for number in range(60))
        eventually(lambda: len(node.api("stores/accounts")["rows"]) == 60, "the rows")
        self.open(node)
        self.go_to("stores")
        self.wait_for(".pager", "Page 1 · 50 rows")
        self.element(".pager button:last-child").click()
        self.wait_for(".pager", "Page 2 · 10 rows")
        self.assertEqual(self.each("td:first-child")[0], "c50")
        self.element("input[name=text]").send_keys("c42\n")
        eventually(lambda: self.each("td code") == ["c42", '{"orders":1,"spent":42}'], "the row")
        self.assert_kept_to_itself(node)

        node.stop()
        self.wait_for(".notice", "Out of date")

    def test_fifty_operators_and_a_thousand_tasks(self):
        node = self.start(flags=["--partitions", "125"], environment={"SHOP_BRANCHES": "5"})
        operators = len(node.api("topology")["operators"])
        self.assertGreaterEqual(operators, 50)
        self.open(node)
        self.wait_for(".operator")
        boxes = self.each(".operator", "element.getBoundingClientRect().toJSON()")
        self.assertEqual(len(boxes), operators)
        for one, other in itertools.permutations(boxes, 2):
            apart = one["right"] <= other["left"] or one["bottom"] <= other["top"]
            self.assertTrue(apart or other["right"] <= one["left"] or other["bottom"] <= one["top"])
        self.assertEqual(self.each("html", "element.scrollWidth <= element.clientWidth"), [True])
        self.go_to("nodes")
        self.assertEqual(len(self.each(".squares a")), 1000)
        self.element(".squares a[href='#tasks/orders%2F12']").click()
        eventually(lambda: self.each("td:first-child") == ["orders/12"], "the task")
        self.go_to("tasks")
        self.wait_for(".pager", "50 of 1,000")
        self.element("#filter").send_keys("prices/")
        self.wait_for(".pager", "50 of 125")
        self.assert_kept_to_itself(node)

    def test_it_asks_for_the_token_and_switches_theme(self):
        token = "a-token-for-this-test"
        self.open(self.start(token=token))
        self.element("input[name=token]").send_keys("wrong\n")
        self.wait_for("#sign-in", "not accepted")
        self.element("input[name=token]").clear()
        self.element("input[name=token]").send_keys(f"{token}\n")
        self.wait_for(".operator", "fraud-check")
        before = self.each("body", "getComputedStyle(element).backgroundColor")
        self.element(".theme").click()
        self.assertNotEqual(self.each("body", "getComputedStyle(element).backgroundColor"), before)
