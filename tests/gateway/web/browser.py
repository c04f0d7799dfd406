"""How the tests open pages."""

_NO_CLICKS_UNTIL_READY = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { pointer-events: none !important }");
  document.adoptedStyleSheets = [sheet];
  addEventListener("DOMContentLoaded", () => sheet.replaceSync(""));
}"""


async def new_context(browser):
    """A click waits until the page's scripts have run. A test that has followed a link could otherwise be quicker."""
    context = await browser.new_context()
    await context.add_init_script(_NO_CLICKS_UNTIL_READY)
    return context


async def type_in(field, text):
    """After following a link. Unlike `fill`, a click waits for the page's scripts."""
    await field.click()
    await field.fill(text)
