// Seeded expressions and templates. Most are well typed, so that they reach deep into both engines;
// now and then an operand is of any type, so that the two must also agree on what is an error.
// They stay clear of the differences that docs/language.md lists.
// Their variables are those of scope.json.

// A rule is text in which <kind> stands for another rule's, and «a¦b» for a or b.
// The first list of a kind is the one used once the depth is spent.
const rules = {
  integer: [
    ["«0¦1¦2¦3¦7¦-1¦-2¦64¦65535»", "«n¦zero¦attrs.axis¦shape[1]¦shape.0¦ports[1].rank»"],
    [
      "(<integer> «+¦-¦*¦//¦%» <integer>)",
      "<integer> «+¦-¦*¦//¦%» <integer> «+¦-¦*» <integer>",
      "«-¦+¦- -»(<integer>)",
      "(<small> ** <small>)",
      "«-¦»<small> ** 2 ** «1¦2»",
      "(«<number>¦<boolean>¦<numeral>») | int",
      "(<integer>) | abs",
      "(«<list>¦<string>¦<object>») | length",
      "(«<list>¦<string>»).length",
      "(<integers> + [5]) | «first¦last»",
      "(<integer> if <any> else <integer>)",
    ],
  ],
  small: [["«0¦1¦2¦3¦-1¦-2¦-4»"]],
  number: [
    ["<integer>", "«0.0¦-0.0¦1.0¦2.5¦-0.1¦0.00001¦123456789.125¦half¦tiny¦huge¦big¦attrs.alpha»"],
    [
      "(<number> «+¦-¦*¦/¦//¦%» <number>)",
      "<number> «+¦-¦*¦/¦//¦%» <number> «+¦-¦*¦/¦//¦%» <number>",
      "(«2¦0.5¦4.0¦true» ** «<small>¦2.0¦false»)",
      "-(<number>)",
      "(«<number>¦<boolean>¦<numeral>») | «float¦float(7)¦int(default=1.5)»",
      "(<number>) | abs",
    ],
  ],
  numeral: [['"«12¦ -3.75px¦1e3¦.5¦+7¦x¦¦Infinity¦1e400¦-¦1e-400»"']],
  boolean: [
    ["«true¦false¦True¦False¦yes¦no»"],
    [
      "(<number> «<¦<=¦>¦>=¦==¦!=» <number>)",
      "(«<any>¦<numeral>» «==¦!=» «<any>¦<numeral>»)",
      "(«<integer>¦<string>¦<any>» «in¦not in» «<list>¦<string>¦<object>¦missing»)",
      "(not <any>)",
      "(<any> «and¦or» «not ¦»<any> «and¦or» <any>)",
      "(not <number> «<¦==» <number> or <boolean>)",
      "(<any>) is «not ¦»«defined¦undefined¦none¦boolean¦true¦false¦number¦integer¦string»",
      "(<any>) is «not ¦»«mapping¦iterable¦sequence¦callable¦lower¦upper»",
      "(<integer>) is «odd¦even¦not odd»",
      "(<string>).«startswith¦endswith»(«<string>¦<strings>¦('a', 'e')»)",
    ],
  ],
  string: [
    ["«word¦lines¦attrs.mode¦attrs['mode']»", `«""¦"a"¦'it\\'s'¦"x" "y"¦" pad\\t"¦"1"¦"}}"¦"a,b,,c"»`],
    [
      "(<any> ~ <any>)",
      "(<string> + <any>)",
      "(<integer> ~ <integer> + <integer>)",
      "(<string>) | «upper¦lower¦title¦capitalize¦trim¦string¦safe¦indent¦join('.')»",
      "(<string>).«upper¦lower¦title¦capitalize¦strip¦lstrip¦rstrip»()",
      "(<string>) | indent(«2¦width=1¦1, true¦3, blank=true¦1, false, true¦-1»)",
      "(<string>)«.¦ | »replace(<string>, <string>«¦, <small>¦, count=1»)",
      "(<string> ~ 'abcd')[<small>]",
      "(<string>)[<slice>]",
      "(<list>) | join«¦(', ')¦(separator='-')¦(<string>)»",
      "(«<number>¦<boolean>¦<list>») | string",
      "(<any>) | tojson«¦(ensure_ascii=true)¦(separators=[';', '='])»",
      "«attrs¦ports» | tojson(indent=«0¦2»«¦, sort_keys=true»)",
    ],
  ],
  slice: [["«¦<small>»:«¦<small>»", "«¦<small>»:«¦<small>»:«¦<small>»"]],
  integers: [
    ["«shape¦empty¦attrs.pads¦[]¦[3, 1, 2, 1,]»", "range(«<small>¦1, 4¦5, 0, -2¦0, 3, <small>»)"],
    [
      "[<integer>, <integer>]",
      "(<integers> + <integers>)",
      "(<integers>)[<slice>]",
      "(<integers>) | «reverse¦unique¦list»",
      "[<small>, 1.5, <small>, true] | sort«¦(true)¦(reverse=true)»",
      "ports | map(attribute='rank')",
    ],
  ],
  strings: [
    ["«names¦['a', 'vec']»"],
    [
      "(<string>).split(«¦','¦' ', 1¦none, 1¦<string>»)",
      "(<object>)«.keys()¦ | keys»",
      "(<strings>) | «sort¦sort(case_sensitive=true)¦sort(true)¦unique¦reverse»",
    ],
  ],
  list: [
    ["<integers>", "<strings>"],
    [
      "<integers>",
      "<strings>",
      "[<any>, <any>]",
      "[<any>, <any>, <any>] | unique",
      "(<object>)«.items()¦.values()¦ | items¦ | dictsort¦.dictsort(reverse=true)»",
      "{'a': <small>, 'B': <small>, 'c': 1} | dictsort(«true¦by='value'¦false, 'value', true»)",
      "ports | «selectattr¦rejectattr»(«'optional'¦'rank', 'even'¦'name', 'equalto', 'x'»)",
      "ports | sort(attribute=«'name'¦'rank'¦'optional'»)",
      "ports | map(attribute=«'name'¦'optional'¦'name.x'»«¦, default=9»)",
    ],
  ],
  object: [["«attrs¦{}¦ports[0]»"], ["{'k': <any>, «'j'¦'k'¦word»: <any>}", "{'a': {'b': <any>}}"]],
  any: [
    ["<number>", "<boolean>", "<string>", "«none¦nothing¦missing¦attrs.missing¦missing.x¦shape[7]»"],
    [
      "<integer>",
      "<number>",
      "<boolean>",
      "<string>",
      "<list>",
      "<object>",
      "«a¦b¦i¦ns.total¦loop.index¦loop.previtem»",
      "(<any> if <any>«¦ else <any>¦ else <any> if <any> else <any>»)",
      "(<any> «and¦or» <any>)",
      "(<any>) | default(<any>«¦, true¦, boolean=true»)",
      "(<object>)«.axis¦['k']¦.get('mode')¦.get('z', 1)¦.length»",
      "((<list>) | list)[«<small>¦<number>»]",
    ],
  ],

  text: [["«x¦ y ¦\n¦  ¦\n  ¦\t¦;\n\n¦{ z }¦→\n  w\n¦»"]],
  "%": [["<text>{%«¦¦-» "]],
  "/": [[" «¦¦-»%}<text>"]],
  print: [["<text>{{«¦¦-» <any> «¦¦-»}}<text>"]],
  block: [["<statement>", "<statement><statement>", "<statement><statement><statement>"]],
  statement: [
    ["<text>", "<print>", "{{ «a¦b¦i¦ns.total» }}", "<text>{#«¦-» note {{ «¦-»#}<text>"],
    [
      "<print>",
      "<%>if <any></><block><%>endif</>",
      "<%>if <any></><block><%>elif <any></><block><%>else</><block><%>endif</>",
      "<%>for i in «<list>¦<object>»«¦ if <any>¦ if i»</><pass>«¦<%>else</><block>»<%>endfor</>",
      "<%>for a, b in «(<object>).items()¦[[1, 2], [3, 4]]¦[(1, 2)]»</><pass><%>endfor</>",
      "<%>set «a¦b¦i» = <any></>",
      "<%>set a, b = «<any>, <any>¦attrs.pads¦b, a¦shape»</>",
      "<%>set ns.total = «ns.total ~ 1¦<any>»</>",
      "<%>set «a¦ns.total»</><block><%>endset</>",
      "<%>filter «upper¦trim¦indent(2)¦length¦replace('x', 'X')»</><block><%>endfilter</>",
      "{{ show(«¦<any>¦<any>, <any>¦b=<any>¦1, a=2¦1, 2, 3¦*attrs.pads¦**{'b': 1}») }}",
      "{{ rest(«¦<any>¦<any>, <any>, k=<any>») }}",
      "<%>call«¦(b)¦(b, a=5)» wrap(<any>)</><block><%>endcall</>",
      "{{ count(<small>) }}",
    ],
  ],
  pass: [
    [
      "<block>",
      "<block>{{ loop.«index¦index0¦revindex¦revindex0¦first¦last¦length¦previtem¦nextitem» }}",
      "<block><%>if «loop.first¦loop.last¦loop.index is even»</><%>«break¦continue»</><%>endif</><block>",
    ],
  ],
  template: [
    [
      "{% set ns = namespace(«total=0¦{'total': 1}¦[['total', 2]]») %}" +
        "{% macro show(a, b=«a¦<integer>») %}({{ a }}|{{ b }}|{{ i }}){% set i = 9 %}{% endmacro %}" +
        "{% macro rest(a) %}{{ varargs }}{{ kwargs }}{% endmacro %}" +
        "{% macro wrap(a) %}\n[{{ caller(«¦a») }}{{ a }}]\n{% endmacro %}" +
        "{% macro count(k) %}{{ k }}{% if k > 0 %}{{ count(k - 1) }}{% endif %}{% endmacro %}" +
        "<block>{{ a }}{{ ns.total }}<text>",
    ],
  ],
};

const operandKinds = ["integer", "number", "boolean", "string", "list", "object"];

export class Generator {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  expression() {
    return this.#expand("any", 4);
  }

  template() {
    return this.#expand("template", 4);
  }

  #below(count) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * count);
  }

  #pick(choices) {
    return choices[this.#below(choices.length)];
  }

  #expand(kind, depth) {
    if (operandKinds.includes(kind) && this.#below(40) === 0) return `(${this.#expand("any", 1)})`;
    const [simple, nested] = rules[kind];
    const nests = nested && depth > 0 && this.#below(6) > 0;
    let rule = this.#pick(nests ? nested : simple);
    const innermostChoice = /«([^«»]*)»/;
    while (innermostChoice.test(rule)) {
      rule = rule.replace(innermostChoice, (_, choices) => this.#pick(choices.split("¦")));
    }
    return rule.replace(/<([a-z]+|%|\/)>/g, (_, inner) => this.#expand(inner, depth - (nests ? 1 : 0)));
  }
}
