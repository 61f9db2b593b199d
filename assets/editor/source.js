// Defines <code-editor>, which the web UI loads when it first displays code.
// Attributes: text, language, label, words (JSON completions), line (to scroll to), readonly.
// It fires "change" after each edit.
import { autocompletion, closeBrackets, completeFromList, completionKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { java } from "@codemirror/lang-java";
import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { sql } from "@codemirror/lang-sql";
import { xml } from "@codemirror/lang-xml";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const languages = { sql: () => sql({ upperCaseKeywords: true }), javascript, java, "java-class": java, xml, json };

const highlightStyle = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName, tags.angleBracket], color: "var(--accent)" },
  { tag: [tags.string, tags.attributeValue], color: "var(--success)" },
  { tag: [tags.number, tags.bool, tags.null, tags.character], color: "var(--warning)" },
  { tag: tags.typeName, color: "var(--lookup)" },
  { tag: [tags.comment, tags.processingInstruction], color: "var(--text-faint)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", minHeight: "inherit", maxHeight: "inherit" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { flex: 1, font: "12px/1.6 var(--font-mono)", overflow: "auto", scrollbarWidth: "thin" },
  ".cm-content": { caretColor: "var(--text) !important" },
  ".cm-gutters": { border: 0, background: "var(--bg-input)", color: "var(--text-faint)" },
  ".cm-panels, .cm-tooltip": { border: "1px solid var(--border)", background: "var(--bg-raised)", color: "inherit" },
  ".cm-button, .cm-textfield": { background: "var(--bg-input)", border: "1px solid var(--border-strong)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-soft)", color: "inherit" },
  ".cm-completionDetail": { color: "var(--text-faint)", fontStyle: "normal" },
});

customElements.define(
  "code-editor",
  class extends HTMLElement {
    static observedAttributes = ["text", "line"];
    #view;

    get value() {
      return this.#view.state.sliceDoc();
    }

    connectedCallback() {
      // In a shadow root CodeMirror uses adopted style sheets, which a strict Content Security Policy allows.
      const root = this.shadowRoot ?? this.attachShadow({ mode: "open", delegatesFocus: true });
      this.#view = new EditorView({ parent: root, root, state: this.#createState() });
      this.#scrollToLine();
    }

    disconnectedCallback() {
      this.#view.destroy();
      this.#view = undefined;
    }

    attributeChangedCallback(name, _, text) {
      if (!this.#view) return;
      if (name === "line") this.#scrollToLine();
      else if (text !== this.value) this.#view.setState(this.#createState());
    }

    #scrollToLine() {
      const { doc } = this.#view.state;
      const line = Math.min(Number(this.getAttribute("line")), doc.lines);
      if (!line) return;
      const anchor = doc.line(line).from;
      this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "start" }) });
    }

    #listCompletions = (context) => {
      const options = JSON.parse(this.getAttribute("words") ?? "[]");
      const variable = context.matchBefore(/\$\{?[\w.]*/);
      if (!variable) {
        const word = context.matchBefore(/[\p{L}\p{N}_]+/u);
        return word ? { from: word.from, options } : completeFromList(options)(context);
      }
      const hasClosingBrace = context.state.sliceDoc(context.pos, context.pos + 1) === "}";
      const variables = options.filter(({ label }) => label.startsWith("${"));
      const getInsertedText = (label) => (hasClosingBrace ? label.slice(0, -1) : label);
      return { from: variable.from, options: variables.map((option) => ({ ...option, apply: getInsertedText(option.label) })) };
    };

    #createState() {
      const doc = this.getAttribute("text") ?? "";
      // By default CodeMirror would normalize every line ending to LF on the first edit.
      const lineSeparator = doc.includes("\r\n") && !/(?<!\r)\n/.test(doc) ? "\r\n" : "\n";
      return EditorState.create({
        doc,
        extensions: [
          EditorState.lineSeparator.of(lineSeparator),
          EditorState.readOnly.of(this.hasAttribute("readonly")),
          EditorView.clipboardInputFilter.of((text) => text.replace(/\r?\n/g, lineSeparator)),
          EditorView.contentAttributes.of({ "aria-label": this.getAttribute("label") ?? "Code", tabindex: "0" }),
          EditorState.languageData.of(() => [{ autocomplete: this.#listCompletions }]),
          EditorView.updateListener.of((update) => update.docChanged && this.dispatchEvent(new Event("change"))),
          // Ctrl+Enter is left unbound, because it is the web UI's preview shortcut.
          keymap.of([
            ...completionKeymap,
            ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
            ...historyKeymap,
            ...searchKeymap,
          ]),
          languages[this.getAttribute("language")]?.() ?? [],
          autocompletion({ icons: false }),
          syntaxHighlighting(highlightStyle),
          bracketMatching(),
          closeBrackets(),
          history(),
          indentOnInput(),
          lineNumbers(),
          theme,
        ],
      });
    }
  },
);
