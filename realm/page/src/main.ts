// Logs in, and does so again for as long as that can help.
import "./parts.css";
import "./layout.css";
import { connectTyped, type Misfit, type Player, WorlddError } from "worldd";
import { followDeployments } from "./deployments.js";
import { bindings } from "./bindings.js";
import { button, type Child, h } from "./dom.js";
import type { Realm } from "./game.js";
import { type Credentials, fetchGuide, givenTicket, Guest, keepAcrossReload, stored, suspendedLogin } from "./login.js";
import { sentence } from "./messages.js";
import { MODULES } from "./modules.js";
import { Log } from "./panels/log.js";
import { Play } from "./play.js";
import { Screen } from "./screen.js";

const curtain = document.getElementById("curtain") as HTMLElement;
const log = new Log();

function announce(title: string, ...more: Child[]): void {
  curtain.replaceChildren(h("div.card", {}, h("h1", {}, title), ...more));
  curtain.hidden = false;
}

/** Covers the game while the server's rules no longer fit this page. A reload brings the page that they do fit. */
function showFit(misfits: readonly Misfit[]): void {
  curtain.hidden = true;
  if (misfits.length === 0) return;
  const advice = h("p", {}, "This page is out of date. Reload it to play on. All that you own is safe.");
  announce("The game has changed", advice, h("div.row", {}, button("Reload", () => location.reload())));
}

/**
 * Plays until the session ends, and throws the reason. A page that goes away does not log out, because it cannot tell
 * a reload from a farewell. The next login, or a resume, takes over the character where it stands, even in an instance.
 */
async function session(logIn: () => Promise<Player<Realm>>): Promise<never> {
  const guide = await fetchGuide();
  const player = await logIn();
  const over = new AbortController();
  const play = new Play(player, guide, log);
  followDeployments(play, over.signal);
  const screen = new Screen(play);
  for (const add of MODULES) add(screen);
  screen.run(over.signal);
  showFit(player.misfits);
  player.on("misfits", showFit);
  const why = await player.ended;
  over.abort();
  throw why;
}

const enter = (credentials: Credentials): Promise<Player<Realm>> =>
  connectTyped({ ...credentials, retryFor: 60_000 }, bindings);

const asError = (error: unknown): WorlddError => (error instanceof WorlddError ? error : new WorlddError("failed", String(error)));

/** Shows why the game has stopped, and resolves with the choice that the player makes. */
const ask = (why: string, ...choices: string[]): Promise<string> =>
  new Promise((resolve) => announce("Out of the world", h("p", {}, why), h("div.row", {}, ...choices.map((choice) => button(choice, () => resolve(choice))))));

const [AGAIN, ANOTHER] = ["Log in again", "Play as somebody else"];

async function playAsGuest(): Promise<void> {
  for (let guest = await Guest.take(); ; ) {
    const why = await session(async () => enter({ ticket: await guest.ticket() })).catch(asError);
    if (why.temporary || ["bad_ticket", "ticket_expired"].includes(why.code)) {
      announce("Waiting for the server", h("p", {}, `${sentence(why.message)} All that you own is safe.`));
      await new Promise((resolve) => setTimeout(resolve, 1000 + 1000 * Math.random()));
    } else if (why.code === "not_found" && why.message.includes("account")) {
      await ask("This guest's account has been deleted.", ANOTHER);
      guest.renew();
    } else if (why.code === "replaced") {
      if ((await ask("This character has logged in somewhere else.", AGAIN, ANOTHER)) === ANOTHER) guest = await Guest.take(guest.seat + 1);
    } else if (!["session_ended", "logged_out"].includes(why.code)) {
      await ask(sentence(why.message), AGAIN);
    }
  }
}

/** Plays with a studio's ticket, and returns why that has ended. */
async function playWithTicket(credentials: Credentials): Promise<string> {
  const why = await session(async () => {
    const player = await enter(credentials);
    keepAcrossReload(player, credentials.ticket);
    return player;
  }).catch(asError);
  return sentence(why.message);
}

/** A tab that a studio's login has opened resumes its session after a reload, and does not turn into a guest. */
async function begin(ticket?: string): Promise<void> {
  if (stored("sessionStorage", "ticketed", ticket && "yes")) {
    const credentials = ticket ? { ticket } : suspendedLogin();
    const why = credentials ? await playWithTicket(credentials) : "This login has ended.";
    await ask(`${why} Log in again where you got this link.`, "Play as a guest");
    stored("sessionStorage", "ticketed", "");
  }
  await playAsGuest();
}

void begin(givenTicket());
addEventListener("hashchange", () => location.hash && location.reload());
