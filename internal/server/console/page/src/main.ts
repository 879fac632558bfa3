import { Api, Failure } from "./api.js";
import { form, h, notice, update } from "./dom.js";
import { Health } from "./health.js";
import { shell } from "./shell.js";
import { forgetToken, keepToken, keptToken } from "./token.js";

const refusal = (error: unknown): string => `Cannot sign in: ${(error as Error).message}.`;

async function signIn(token: string): Promise<void> {
  if (!/^[ -~]+$/.test(token)) throw new Failure(401, "a token has only ASCII letters, digits and signs");
  const session = new AbortController();
  const status = await Health.read(new Api(token, session.signal));
  const signOut = (why?: Failure): void => {
    if (session.signal.aborted) return;
    session.abort();
    forgetToken();
    askForToken(why && `You are signed out: ${why.message}. Sign in with another to carry on where you were.`);
  };
  const api = new Api(token, session.signal, signOut);
  keepToken(token, session.signal);
  document.body.replaceChildren(...shell(api, new Health(api, status), () => signOut()));
}

function askForToken(why?: string, token = ""): void {
  const field = h("input", { type: "password", ariaLabel: "API token", placeholder: "API token", required: true, value: token });
  const go = h("button.primary", {}, "Sign in");
  const outcome = h("div.slot", {}, why && notice("bad", why));
  const submit = (): void => {
    go.disabled = true;
    signIn(field.value.trim()).catch((error) => {
      go.disabled = false;
      update(outcome, notice("bad", refusal(error)));
    });
  };
  const hint = h("p.dim", {}, "The token in ", h("code", {}, "admin.token"), " in the data directory will do. The console only reads, so a read-only one is enough:");
  const recipe = h("pre", {}, "worldctl token create NAME --role read-only");
  const box = form(submit, h("h1", {}, "worldd console"), hint, recipe, field, go, outcome);
  box.classList.add("card");
  document.title = "worldd console";
  document.body.replaceChildren(h("main.sign-in", {}, box));
  field.focus();
}

const kept = keptToken();
if (kept === undefined) askForToken();
else {
  signIn(kept).catch((error) => {
    forgetToken();
    askForToken(refusal(error), kept);
  });
}
