import { amountField, amountOf, type Child, form, h, localButton, show } from "../dom.js";

/** Asks one question at a time, in front of the open sheet. A new question cancels the last. */
export class Dialog {
  readonly element = h("section.panel.question.scrolls", { hidden: true, role: "alertdialog", ariaLabel: "Question" });
  private cancel?: () => void;

  get isOpen(): boolean {
    return this.cancel !== undefined;
  }

  /** Reports whether a question was open. */
  dismiss(): boolean {
    const { isOpen } = this;
    this.cancel?.();
    return isOpen;
  }

  /** Resolves with whether the player has agreed. Without a label for that, it only shows the text. */
  async confirm(text: string | Child[], yes?: string): Promise<boolean> {
    return (await this.ask(text, yes, [], () => true)) ?? false;
  }

  /** Resolves with a number from 1 to the most, or with nothing if the player cancels. */
  amount(text: string | Child[], yes: string, most: bigint): Promise<bigint | undefined> {
    if (most === 1n) return this.ask(text, yes, [], () => 1n);
    const field = amountField("How many", { required: true, value: String(most) });
    const set = (amount: bigint): void => {
      field.value = String(amount);
      field.setCustomValidity("");
    };
    field.oninput = () => field.setCustomValidity("");
    const read = (): bigint | undefined => {
      const amount = amountOf(field);
      if (amount === undefined || (amount >= 1n && amount <= most)) return amount;
      field.setCustomValidity(`Choose from 1 to ${most}.`);
      field.reportValidity();
      return undefined;
    };
    const shares = Object.entries({ One: 1n, Half: most / 2n, All: most });
    const buttons = shares.map(([label, amount]) => localButton(label, () => set(amount)));
    return this.ask(text, yes, [h("div.row", {}, field, ...buttons)], read);
  }

  /** read gives the answer, or nothing if the fields do not have one yet. */
  private ask<T>(
    text: string | Child[],
    yes: string | undefined,
    fields: Child[],
    read: () => T | undefined,
  ): Promise<T | undefined> {
    this.dismiss();
    return new Promise((resolve) => {
      const finish = (answer?: T): void => {
        this.cancel = undefined;
        this.element.replaceChildren();
        show(this.element, false);
        resolve(answer);
      };
      const submit = (): void => {
        const answer = read();
        if (answer !== undefined) finish(answer);
      };
      const question = h("div", {}, ...[text].flat());
      const cancel = localButton(yes ? "Cancel" : "Close", () => finish());
      const answers = h("div.row.answers", {}, yes !== undefined && h("button.yes", {}, yes), cancel);
      this.cancel = () => finish();
      this.element.dataset.key = question.textContent;
      this.element.replaceChildren(form(submit, question, ...fields, answers));
      show(this.element, true);
    });
  }
}
