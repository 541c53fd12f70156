import type { VNode } from "preact";

import type { Contract, Explanation, Parameter, Port } from "../engine/types.ts";
import { Field, Select, TextInput } from "../widgets.tsx";
import { type Fields, shapeText, VALUE_GROUPS, valueText } from "./fields.ts";

interface CallFormProps {
  contract: Contract;
  fields: Fields;
  /** The field that could not be read. */
  badKey: string | undefined;
  tensors: Explanation["tensors"];
  onChange: (changes: Fields) => void;
}

export function CallForm({ contract, fields, badKey, tensors, onChange }: CallFormProps): VNode {
  const bind = (key: string) => ({
    value: fields[key] ?? "",
    invalid: key === badKey,
    onChange: (text: string) => {
      onChange({ [key]: text });
    },
  });

  const setDtype = (port: Port, dtype: string): void => {
    const alike = contract.inputs.filter((other) => other.typeVariable === port.typeVariable);
    onChange(Object.fromEntries(alike.map(({ name }) => [`dtype.${name}`, dtype])));
  };

  const inputRow = (port: Port): VNode => (
    <div class="port" key={port.name}>
      <code>{port.name}</code>
      <TextInput
        {...bind(`shape.${port.name}`)}
        label={`Shape of ${port.name}`}
        placeholder={port.optional ? "absent" : "shape"}
      />
      <Select
        label={`Dtype of ${port.name}`}
        value={fields[`dtype.${port.name}`] ?? ""}
        options={port.dtypes}
        onChange={(dtype) => {
          setDtype(port, dtype);
        }}
      />
      {contract.readInputs.includes(port.name) && fields[`shape.${port.name}`] && (
        <Field label="values">
          <TextInput {...bind(`values.${port.name}`)} label={`values of ${port.name}`} />
        </Field>
      )}
    </div>
  );

  const outputRow = ({ name, optional, dtypes }: Port): VNode => {
    const inferred = tensors?.[name];
    const isWanted = Boolean(fields[`want.${name}`]);
    return (
      <div class="port" key={name}>
        {optional ? (
          <label>
            <input
              type="checkbox"
              checked={isWanted}
              onChange={() => {
                onChange({ [`want.${name}`]: isWanted ? "" : "1" });
              }}
            />{" "}
            <code>{name}</code>
          </label>
        ) : (
          <code>{name}</code>
        )}
        {isWanted && (
          <>
            <TextInput
              {...bind(`outshape.${name}`)}
              label={`Shape of output ${name}`}
              placeholder={inferred ? shapeText(inferred.shape) : "inferred"}
            />
            <Select
              {...bind(`outdtype.${name}`)}
              label={`Dtype of output ${name}`}
              options={[["", "inferred"], ...dtypes]}
            />
          </>
        )}
      </div>
    );
  };

  const parameterRow = (prefix: string, parameter: Parameter): VNode => {
    const { name, required, choices } = parameter;
    const unset = required ? "required" : "unset";
    const placeholder = parameter.default === undefined ? unset : valueText(parameter.default);
    return (
      <Field label={name} key={name}>
        {choices ? (
          <Select
            {...bind(`${prefix}.${name}`)}
            options={[["", `(${placeholder})`], ...choices.map(valueText)]}
          />
        ) : (
          <TextInput {...bind(`${prefix}.${name}`)} placeholder={placeholder} />
        )}
      </Field>
    );
  };

  const group = (legend: string, rows: VNode[]): VNode | false =>
    rows.length > 0 && (
      <fieldset>
        <legend>{legend}</legend>
        {rows}
      </fieldset>
    );
  const parameters = (key: keyof typeof VALUE_GROUPS): VNode[] =>
    contract[key].map((parameter) => parameterRow(VALUE_GROUPS[key], parameter));

  return (
    <div class="call">
      {group("Inputs", contract.inputs.map(inputRow))}
      {group("Outputs", contract.outputs.map(outputRow))}
      {group("Attributes", parameters("attrs"))}
      {group("Arguments", parameters("args"))}
      <details>
        <summary>Variant and tunables</summary>
        <Field label="Force a variant">
          <Select {...bind("variant")} options={[["", "(the best)"], ...contract.variants]} />
        </Field>
        {parameters("tunables")}
      </details>
    </div>
  );
}
