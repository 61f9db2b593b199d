/** Edits every input of the settings panel from inside the page, which is much faster than a round trip for each. */
import type { Page } from "@playwright/test";

export interface InputReport {
  inputCount: number;
  /** The labels of the inputs whose edit was not in the document that Ctrl+S sent. */
  uncommittedLabels: string[];
}

/**
 * Adds a row to each grid, then edits each input and presses Ctrl+S while that input has the focus.
 * Opens every section whose title is not in `skippedSections`.
 */
export function editAndSaveEachInput(page: Page, skippedSections: string[]): Promise<InputReport> {
  return page.evaluate(async (skippedSections) => {
    const SAVE_TIMEOUT_MS = 10_000;
    const report = { inputCount: 0, uncommittedLabels: [] as string[] };
    let lastSavedDocument = "";
    const queryAll = (selector: string) => [...document.querySelectorAll<HTMLElement>(`.panel :is(${selector})`)];
    const waitForEffects = () => scheduler.yield();

    const originalFetch = window.fetch;
    let handleSave = (_: string) => {};
    // Responds to each save, and to the requests that follow it, without the server. That halves the test's time.
    window.fetch = async (request, options) => {
      const url = request instanceof Request ? request.url : "";
      if (/(autosaves\/\w+|git\/status|workspace)$/.test(url)) return new Response("null");
      if (!url.endsWith("files/save")) return originalFetch(request, options);
      const body = await (request as Request).text();
      const headerLength = body.indexOf("\n");
      handleSave(body.slice(headerLength + 1));
      return Response.json({ version: JSON.parse(body.slice(0, headerLength)).base_version });
    };
    const pressSave = (target: Element) =>
      new Promise<string>((resolve) => {
        handleSave = resolve;
        setTimeout(() => resolve(lastSavedDocument), SAVE_TIMEOUT_MS);
        const options = { key: "s", ctrlKey: true, bubbles: true, cancelable: true };
        target.dispatchEvent(new KeyboardEvent("keydown", options));
      });

    const getLabel = (input: HTMLElement) =>
      [
        input.closest("[aria-label='Connection settings']")?.ariaLabel,
        input.closest<HTMLElement>("[data-path]")?.dataset.path,
        input.ariaLabel ?? (input as HTMLInputElement).labels?.[0]?.textContent,
      ].join(" ");
    const visitedLabels = new Set<string>();
    const takeUnvisited = (selector: string) => {
      const element = queryAll(selector).find(
        (candidate) => candidate.checkVisibility() && !visitedLabels.has(getLabel(candidate)),
      );
      if (element) visitedLabels.add(getLabel(element));
      return element;
    };

    /** Returns the text that the document must contain; null if `input` has no other value. */
    const editInput = (input: HTMLElement): string | null => {
      input.focus();
      if (input instanceof HTMLSelectElement) {
        if (input.length < 2) return null;
        input.selectedIndex = (input.selectedIndex + 1) % input.length;
        input.dispatchEvent(new Event("change", { bubbles: true }));
        return "";
      }
      if (input.matches("[type=checkbox]")) {
        input.click();
        return "";
      }
      const marker = String(70_000 + report.inputCount);
      // Focusing a code editor leaves the selection in the previous input.
      const code = input.shadowRoot?.querySelector(".cm-content");
      if (code) getSelection()?.selectAllChildren(code);
      else document.execCommand("selectAll");
      document.execCommand("insertText", false, marker);
      return input.matches("[type=password]") ? "" : marker;
    };

    lastSavedDocument = await pressSave(document.body);
    for (;;) {
      for (const section of queryAll("details:not([open])")) {
        if (!skippedSections.includes(section.firstElementChild?.textContent.trim() ?? ""))
          section.setAttribute("open", "");
      }
      const addRowButton = takeUnvisited("button[aria-label^='Add a row']");
      if (addRowButton) {
        addRowButton.click();
        await waitForEffects();
        lastSavedDocument = await pressSave(document.body);
        continue;
      }
      // Text first: a checkbox or a list can hide some inputs and show others.
      const input =
        takeUnvisited("input:not([type=checkbox]), textarea, code-editor") ?? takeUnvisited("[type=checkbox], select");
      if (!input) break;
      const label = getLabel(input);
      if (input.localName === "code-editor") await customElements.whenDefined("code-editor");
      const expectedText = editInput(input);
      if (expectedText === null) continue;
      await waitForEffects();
      const savedDocument = await pressSave(input.isConnected ? input : document.body);
      if (savedDocument === lastSavedDocument || !savedDocument.includes(expectedText)) {
        report.uncommittedLabels.push(label);
      }
      report.inputCount += 1;
      lastSavedDocument = savedDocument;
    }
    window.fetch = originalFetch;
    return report;
  }, skippedSections);
}
