"""The live page in a real headless Chromium, against a real server while a client steps."""

import io
import os
import re
import shutil
import threading
from contextlib import ExitStack, closing, contextmanager

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import COMMAND, ENV_ID, PATIENCE_SECS, output_of, serving

from dummy_snake import DummySnakeEnv

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
MARKUP = '<img src=x onerror="alert(1)"> & co'
HEAD_COLOUR = (0x1D, 0x4E, 0xD8)
PHONE = {"width": 375, "height": 740}

pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("REQUIRE_CHROMIUM")), reason="needs chromium"
)
expect.set_options(timeout=1000 * PATIENCE_SECS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """Fails its test if a script throws, the policy is broken, or a request leaves loopback."""
    with closing(browser.new_context()) as context:
        page, faults, urls = context.new_page(), [], []
        page.set_default_timeout(1000 * PATIENCE_SECS)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert [fault for fault in faults if "Failed to load resource" not in fault] == []
    assert all(re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w/.]*", url) for url in urls)


@pytest.fixture
def watched():
    with serving("--watch") as server:
        yield server


@contextmanager
def stepping(address, name, num_envs=8, **settings):
    """The greedy agent plays on another thread."""
    settings = {"size": 6, "apples": 3, **settings}
    envs, done = (
        gym.make_vec(ENV_ID, num_envs, address=address, name=name, **settings),
        threading.Event(),
    )

    def step():
        while not done.wait(0.005):
            envs.step(envs.agent_actions("greedy"))

    with closing(envs):
        envs.reset(seed=0)
        thread = threading.Thread(target=step)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def lane(page, name):
    return page.get_by_role("region", name=name)


def expect_board(place, words):
    expect(place.locator(".board")).to_have_attribute("aria-label", re.compile(words))


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_server_view_says_how_to_make_a_pool_and_lists_it(page, watched):
    page.goto(f"http://{watched.address}/")
    expect(page.locator("pre")).to_contain_text(f'address="{watched.address}"')
    assert_fits_a_phone(page)
    with stepping(watched.address, MARKUP):
        row = page.get_by_role("row").filter(has_text=MARKUP)
        expect(row).to_contain_text("3 apples")
        expect(row.locator(".pace")).to_have_text(re.compile(r"^[\d.]+K?$"))
        expect(page.get_by_text("No pools yet")).to_be_hidden()
        assert_fits_a_phone(page)
        row.get_by_role("link").press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        assert page.locator("main img").count() == 0
    expect(page.get_by_text("This pool is not on the server now")).to_be_visible()


def test_the_pool_view_plays_scrubs_and_downloads_episodes(page, watched, tmp_path):
    with stepping(watched.address, "greedy"):
        page.goto(f"http://{watched.address}/#/pool?name=greedy")
        expect(page.get_by_role("img", name=re.compile(r"Mean return: \d"))).to_be_visible()
        expect(page.get_by_role("img", name=re.compile(r"Endings: \d+% cleared"))).to_be_visible()
        expect_board(page.locator(".tile").first, r"^Move [1-9]")

        page.get_by_role("group", name="Best").get_by_role("button").first.click()
        viewer = lane(page, "Episode")
        expect(viewer).to_be_focused()
        slider = viewer.get_by_role("slider")
        slider.press("End")
        slider.press("Home")
        expect_board(viewer, "^Move 0: length 1, head on row 1, column 1$")
        viewer.get_by_role("button", name="Step forward").click()
        expect_board(viewer, "^Move 1:")
        moves = slider.get_attribute("max")
        slider.press("End")
        expect_board(viewer, f"^Move {moves}: length 4")
        assert_fits_a_phone(page)

        for label, game in ("Download all rows", "8"), ("Download row", "1"):
            with page.expect_download() as download:
                page.get_by_role("button", name=label).click()
            download.value.save_as(tmp_path / "rows.jsonl")
            trace = output_of(COMMAND, "replay", tmp_path / "rows.jsonl", "--game", game, "--trace")
        assert f"second {moves}: cleared the board" in trace

    viewer.get_by_role("link", name="Open in the workbench").click()
    expect(lane(page, "Your game")).to_contain_text(f"Clears the board in {moves} moves")


def test_each_tile_has_its_board_drawn_in_its_place(page, watched):
    def has_a_head(board):
        pixels = np.asarray(Image.open(io.BytesIO(board.screenshot())).convert("RGB"))
        return (pixels == HEAD_COLOUR).all(axis=-1).any()

    with stepping(watched.address, "few", num_envs=4):
        page.goto(f"http://{watched.address}/#/pool?name=few")
        tiles = page.locator(".tile:visible")
        expect(tiles).to_have_count(4)
        expect_board(tiles.last, "^Move")
        for size in page.viewport_size, PHONE:
            page.set_viewport_size(size)
            assert all(has_a_head(tile.locator(".board")) for tile in tiles.all())
        # A tile tells how its episode ended, and then gets another.
        expect(tiles.first).to_contain_text("Cleared")
        expect(tiles.first).to_contain_text("moves")


def test_the_workbench_plays_by_keys_and_its_link_reopens_the_game(page, watched):
    page.goto(f"http://{watched.address}/#/workbench?size=5&apples=2&level=7")
    own = lane(page, "Your game")
    expect(lane(page, "Shortest")).to_contain_text("in 5 moves. No script is shorter")
    expect(own).to_contain_text("No moves yet")
    for key in [*4 * ["ArrowRight"], "ArrowUp", "Backspace", "ArrowDown"]:
        page.keyboard.press(key)
    expect(page.get_by_label("Moves")).to_have_value("RRRRD")
    expect(own).to_contain_text("Clears the board in 5 moves")
    page.get_by_role("combobox", name="Agent").select_option("expert")
    expect(page).to_have_url(re.compile("agent=expert"))

    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect_board(own, "^Move 5: length 3, head on row 2, column 5$")
    expect(lane(page, "Agent")).to_contain_text("Clears the board")
    page.get_by_role("slider").press("End")
    expect_board(own, "crashed into row 6, column 5$")
    assert_fits_a_phone(page)


def test_the_workbench_scores_a_pasted_game_and_points_at_a_mistake(page, watched):
    page.goto(f"http://{watched.address}/#/workbench")
    page.get_by_role("combobox", name="Board").select_option("game")
    expect(lane(page, "Your game")).to_contain_text("It hits the wall at move 9")
    game = page.get_by_label("Game in the judge's format")
    game.fill("6\n1\n3 <b>4</b>\n")
    expect(page.get_by_role("alert")).to_contain_text("Line 3, column 3")
    expect(page.locator("mark")).to_have_text("<b>4</b>")
    page.get_by_role("button", name="Go to the mistake").click()
    expect(game).to_be_focused()
    assert game.evaluate("field => [field.selectionStart, field.selectionEnd]") == [6, 14]


def test_the_page_asks_for_the_token_and_keeps_it_out_of_the_address(page, tmp_path):
    token = tmp_path / "token"
    token.write_text("open-sesame")
    with (
        serving("--watch", "--token-file", token) as server,
        stepping(server.address, "private", token=token),
    ):
        page.goto(f"http://{server.address}/")
        field = page.get_by_label("Token")
        field.fill("wr☃ng")
        field.press("Enter")
        expect(page.get_by_text("That is not this server's token")).to_be_visible()
        assert "private" not in page.content()
        field.fill("open-sesame")
        field.press("Enter")
        page.get_by_role("link", name="private").click()
        page.reload()
        expect_board(page.locator(".tile").first, "^Move")
        assert "sesame" not in page.url + page.content()


def test_the_page_tells_of_a_restart_and_finds_its_pool_again(page, mortal, closed_later):
    mortal.flags = ("--watch",)
    mortal.restart()
    closed_later(gym.make(ENV_ID, address=mortal.address, name="bystander"))
    with stepping(mortal.address, "survivor"):
        page.goto(f"http://{mortal.address}/")
        page.get_by_role("link", name="survivor").click()
        expect(page).to_have_url(re.compile("number=2"))
        mortal.kill()
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
        mortal.start()
        expect(page.get_by_role("alert")).to_contain_text("The server restarted")
        expect(page).to_have_url(re.compile("name=survivor&number=1"))
        expect(page.locator("#status")).to_have_text("Live")


def test_the_tiles_of_a_pool_go_with_it(page, watched):
    with stepping(watched.address, "twice", size=12):
        page.goto(f"http://{watched.address}/#/pool?name=twice")
        expect_board(page.locator(".tile").first, "^Move [1-9]")
        page.locator(".live").get_by_role("button", name="Pause").click()
    with stepping(watched.address, "twice", size=4, apples=1):
        expect(page.get_by_text("1 apple", exact=True)).to_be_visible()
        expect_board(page.locator(".tile").first, "^Move 0")


def test_a_thousand_pools_come_in_pages_and_can_be_found(page, watched):
    with ExitStack() as pools:
        for number in range(1000):
            env = DummySnakeEnv(address=watched.address, name=f"run-{number:03}")
            pools.enter_context(env)
        page.goto(f"http://{watched.address}/")
        expect(page.get_by_text("1,000 pools, page 1 of 40")).to_be_visible()
        page.get_by_role("button", name="Next").click()
        expect(page.locator("tbody a").first).to_have_text("run-025")
        page.get_by_label("Find by name").fill("N-777")
        expect(page.locator("tbody a")).to_have_text(["run-777"])


def test_the_largest_board_is_drawn_around_its_head(page, watched):
    with stepping(
        watched.address, "vast", num_envs=1, size=1024, apples=1024, observation="window"
    ):
        page.goto(f"http://{watched.address}/#/pool?name=vast")
        expect_board(page.locator(".tile").first, r"^Move [1-9]")
    page.goto(f"http://{watched.address}/#/workbench?size=1024&apples=3&moves=R1023+D1023")
    expect_board(lane(page, "Your game"), "^Move 2046: .* row 1024, column 1024$")


def test_the_theme_follows_the_system_until_it_is_switched(page, watched):
    page.emulate_media(color_scheme="dark")
    page.goto(f"http://{watched.address}/")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
