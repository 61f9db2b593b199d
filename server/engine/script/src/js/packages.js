// Java's packages.

const { rejectUsage, listMembers, checkArity } = core.load("java");
/** Maps a class name to the module that publishes it. The first matching pattern applies. */
const MODULES = [
  [/\.(String\w*|System|UUID)$/, "text"],
  [/\.(URL\w+|Base64)$/, "encoders"],
  [/\.(MessageDigest|DigestUtils|BigInteger)$/, "digests"],
  [/\.(Date|Time|Timestamp)$/, "dates"],
  [/(Calendar|DateFormat|Locale|TimeZone)$/, "calendar"],
  [/^java\.util\./, "collections"],
  [/./, "numbers"],
];

function loadClass(className) {
  const members = (className.includes(".") && listMembers(className)) || rejectUsage(`the Java class ${className}`);
  const staticMembers = new Map(members.filter((member) => member.isStatic).map((member) => [member.name, member]));
  const type = core.load(MODULES.find(([pattern]) => pattern.test(className))[1]).classes.get(className);
  const description = `the constructor of ${className}`;
  const construct = (values) => {
    checkArity(description, staticMembers.get("new") ?? rejectUsage(description), values.length);
    return new type(...values);
  };
  return new Proxy(type, {
    construct: (_type, values) => construct(values),
    // Rhino constructs with or without `new`.
    apply: (_type, _owner, values) => construct(values),
    get(_type, name) {
      if (name === Symbol.toPrimitive) return () => `[JavaClass ${className}]`;
      const isAllowed = typeof name === "symbol" || name === "prototype" || staticMembers.has(name);
      return isAllowed ? type[name] : rejectUsage(`${className}.${name}`);
    },
  });
}

core.createPackageProxy = (path) =>
  new Proxy(Object.create(null), {
    get(cache, name) {
      if (typeof name === "symbol") return name === Symbol.toPrimitive ? () => `[JavaPackage ${path}]` : undefined;
      const qualifiedName = path ? `${path}.${name}` : name;
      cache[name] ??= /^[A-Z]/.test(name) ? loadClass(qualifiedName) : core.createPackageProxy(qualifiedName);
      return cache[name];
    },
  });
