// Rhino stores the last match on the RegExp constructor. That slows every match, so this module is loaded only for a
// script that reads those properties.

const { exec } = RegExp.prototype;
let lastMatch = Object.assign([""], { input: "", index: 0 });

core.defineHidden(RegExp.prototype, {
  exec(text) {
    const match = exec.call(this, text);
    lastMatch = match ?? lastMatch;
    return match;
  },
});

const defineGetter = (names, get) => {
  for (const name of names) Object.defineProperty(RegExp, name, { get });
};
for (let group = 1; group <= 9; group++) defineGetter([`$${group}`], () => lastMatch[group] ?? "");
defineGetter(["lastMatch", "$&"], () => lastMatch[0]);
defineGetter(["lastParen", "$+"], () => lastMatch.slice(1).at(-1) ?? "");
defineGetter(["leftContext", "$`"], () => lastMatch.input.slice(0, lastMatch.index));
defineGetter(["rightContext", "$'"], () => lastMatch.input.slice(lastMatch.index + lastMatch[0].length));
