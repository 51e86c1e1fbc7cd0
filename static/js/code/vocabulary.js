// What may be written at a place in a template or an environment: keys and values, each with its help.
//
// Both are maps from a name to {detail, doc, notes}. `declared` is the answer of the declarations' route, and `files`
// lists the draft's files as {name, use, text}.

import { dig, mapAt, outline } from "./outline.js";

const TEMPLATE_FILE = /\.(ya?ml|template|json)$/;
const described = (names, describe) => Object.fromEntries(names.map((name) => [name, describe(name)]));
const textAt = (data, ...way) => (typeof dig(data, ...way) === "string" ? dig(data, ...way) : "");

// Returns {keys, functions, values}, and as `kind` what the cloud has to be asked for, if a value names such a thing.
export function vocabularyAt({ data, way }, file, files, declared) {
  const own = new Template(data, file, files, declared);
  if (["environment", "inline"].includes(file.use)) return own.inEnvironment(way);
  return file.use === "template" || own.hasVersion || !Object.keys(mapAt(data)).length ? own.at(way) : {};
}

class Template {
  constructor(data, file, files, declared) {
    Object.assign(this, { data, file, files, declared });
    const stated = declared.dialects.filter(({ key }) => key in mapAt(data));
    this.hasVersion = stated.length > 0;
    this.dialect = stated.find(({ key, names }) => names.includes(data[key])) ?? stated.at(-1) ?? declared.dialects.at(-1);
    this.words = this.dialect.words;
  }

  at(way) {
    const field = this.fieldAt(way);
    const names = this.namesAt(way);
    const allowed = described(field?.values ?? [], () => ({ literal: !field.detail.includes("string") }));
    return { keys: field?.fields, functions: this.functionsAt(way), values: names ?? allowed, kind: field?.kind ?? this.defaultKind(way) };
  }

  inEnvironment(way) {
    if (!way.length) return { keys: this.declared.environment };
    if (way[0] === "resource_registry") return way.length > 2 ? {} : { [way.length === 1 ? "keys" : "values"]: this.types() };
    const main = this.other(this.files.find(({ use }) => use === "template"));
    if (!main || !way[0].startsWith("parameter")) return {};
    const parameters = main.parameters();
    return way.length === 1 ? { keys: parameters } : { kind: dig(parameters, way[1], "kind") };
  }

  // Follows the way through the language's schema, and from a definition's properties on through its type's.
  fieldAt(way) {
    let field = { fields: this.dialect.sections };
    way.forEach((step, depth) => {
      if (typeof step === "number") return;
      const part = ["properties", "update_policy"].find((word) => this.words[word] === step);
      const type = part && way[0] === this.words.resources && textAt(this.data, ...way.slice(0, depth), this.words.type);
      if (type) field = { fields: this.type(type)?.[part] };
      else if (this.definesMember(way.slice(0, depth + 1))) field = { fields: this.memberKeys() };
      else field = dig(field, "fields", step) ?? dig(field, "fields", "*");
    });
    return field;
  }

  // True for the property of a group that holds a resource's definition.
  definesMember(way) {
    return way.length > 3 && way.at(-2) === this.words.properties && ["resource_def", "resource"].includes(way.at(-1));
  }

  memberKeys() {
    const keys = this.dialect.sections[this.words.resources].fields["*"].fields;
    return described([this.words.type, this.words.properties, this.words.metadata], (name) => keys[name]);
  }

  functionsAt(way) {
    const { conditions, condition, resources, properties, metadata, outputs, value, external_id: external } = this.words;
    if (way.length > 1 && (way[0] === conditions || way[2] === condition)) return this.dialect.conditionFunctions;
    if (way.at(-1) in this.dialect.functions && /^(str_replace|repeat|yaql|make_url)/.test(way.at(-1))) return {};
    const inResource = way[0] === resources && ([metadata, external].includes(way[2]) || (way[2] === properties && way.length > 3));
    return inResource || (way[0] === outputs && way[2] === value) ? this.dialect.functions : {};
  }

  // Returns the things of the template or the draft that a value may name here, if it names any.
  namesAt(way) {
    const index = typeof way.at(-1) === "number" ? way.at(-1) : 0;
    const holder = typeof way.at(-1) === "number" ? way.slice(0, -1) : way;
    const key = holder.at(-1);
    const inDefinition = way[0] === this.words.resources && (holder.length === 3 || this.definesMember(holder.slice(0, -1)));
    if (inDefinition && key === this.words.type) return this.types();
    if (inDefinition && key === this.words.depends_on) return this.resources(way);
    if (way[0] === "parameter_groups" && key === "parameters") return this.parameters();
    if (["get_attr", "Fn::GetAtt"].includes(key) && index === 1) {
      return this.type(textAt(this.data, this.words.resources, textAt(this.data, ...holder, 0), this.words.type))?.attributes;
    }
    if (["and", "or", "not"].includes(key) || (holder.length === 3 && key === this.words.condition)) return this.conditions();
    if (index) return undefined;
    if (["if", "Fn::If"].includes(key)) return this.conditions();
    if (["get_resource", "get_attr", "Fn::GetAtt"].includes(key)) return this.resources(way);
    if (key === "get_param") return { ...this.parameters(), ...this.pseudoParameters("OS::") };
    if (key === "Ref") return { ...this.parameters(), ...this.resources(way), ...this.pseudoParameters("AWS::") };
    return key === "get_file" ? described(this.neighbours(), () => ({ detail: "file" })) : undefined;
  }

  defaultKind([section, name, key]) {
    return section === "parameters" && key === "default" ? dig(this.parameters(), name, "kind") : undefined;
  }

  section(word) {
    return mapAt(this.data, this.words[word] ?? "");
  }

  parameters() {
    const all = this.section("parameters");
    return described(Object.keys(all), (name) => {
      const constraints = [dig(all, name, "constraints")].flat().map((rule) => textAt(rule, "custom_constraint"));
      const kind = constraints.map((constraint) => dig(this.declared.constraintKinds, constraint)).find(Boolean);
      return { detail: textAt(all, name, this.words.type), doc: textAt(all, name, this.words.description), kind };
    });
  }

  pseudoParameters(prefix) {
    return described(this.declared.pseudoParameters.filter((name) => name.startsWith(prefix)), () => ({ detail: "built in", boost: -1 }));
  }

  // Leaves out the resource that the way leads into, which cannot refer to itself.
  resources(way) {
    const all = this.section("resources");
    return described(Object.keys(all).filter((name) => way[0] !== this.words.resources || name !== way[1]), (name) => {
      const type = textAt(all, name, this.words.type);
      return { detail: type, doc: dig(this.declared.types, type, "doc") };
    });
  }

  conditions() {
    return described(Object.keys(this.section("conditions")), () => ({ detail: "condition" }));
  }

  types() {
    const templates = this.neighbours().filter((name) => TEMPLATE_FILE.test(name) && this.fileCalled(name)?.use === "file");
    const registry = this.registry();
    return {
      ...this.declared.types,
      ...described(templates, () => ({ detail: "nested template" })),
      ...described(Object.keys(registry), (name) => ({ detail: registry[name].target })),
    };
  }

  // Returns the properties and attributes of a type, of a name in the registry, or of a nested template.
  type(name) {
    const { target = name, file = this.file } = this.registry()[name] ?? {};
    const nested = this.other(this.fileCalled(target, file));
    if (!nested) return dig(this.declared.types, target);
    const outputs = nested.section("outputs");
    const attributes = described(Object.keys(outputs), (output) => ({ detail: "output", doc: textAt(outputs, output, nested.words.description) }));
    return { properties: nested.parameters(), attributes };
  }

  registry() {
    const found = Object.create(null);
    for (const file of this.files.filter(({ use }) => use === "environment" || use === "inline")) {
      for (const [name, target] of Object.entries(mapAt(outline(file.text), "resource_registry"))) {
        if (typeof target === "string" && /^[\w:]+$/.test(name) && name !== "base_url") found[name] = { target, file };
      }
    }
    return found;
  }

  other(file) {
    return file && new Template(outline(file.text), file, this.files, this.declared);
  }

  fileCalled(name, namingFile = this.file) {
    const address = (path, base) => (URL.canParse(path, base) ? new URL(path, base).href : path);
    const wanted = address(name, address(namingFile.name, "file:///"));
    return this.files.find((file) => address(file.name, "file:///") === wanted) ?? this.files.find((file) => file.name === name);
  }

  // Returns the other files' names, as this file would write them.
  neighbours() {
    const folder = this.file.name.replace(/[^/]*$/, "");
    const others = this.files.filter(({ name, use }) => name !== this.file.name && use === "file");
    return others.map(({ name }) => (name.startsWith(folder) ? name.slice(folder.length) : name));
  }
}
