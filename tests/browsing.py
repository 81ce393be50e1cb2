"""A page in a real browser. The fixture `browser` gives that."""


class Page:
    def __init__(self, browser, address):
        self.browser, self.run = browser, browser.execute_script
        browser.get("about:blank")
        browser.get(address)

    def all(self, selector):
        """The elements that show."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        return self.run(script + ".filter((node) => node.checkVisibility())", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return arguments[0].map((node) => node.textContent)", self.all(selector))

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.browser).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()
