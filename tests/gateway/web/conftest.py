from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.gateway.web.browser import new_context

expect.set_options(timeout=60_000)  # only a broken run waits this long


@pytest.fixture
def browse(world, program):
    chromium = program("chromium")

    @asynccontextmanager
    async def browsing(*flags):
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
            page = await (await new_context(browser)).new_page()
            faults = []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            yield page
            await browser.close()
            assert not faults

    return browsing
