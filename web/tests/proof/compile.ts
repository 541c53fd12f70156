/**
 * The compiler's first error or warning for each text, or null. It makes modules, for which the
 * language's rules are checked, and no pipelines, which cost a hundred times as much.
 */
export async function compileAll(device: GPUDevice, texts: readonly string[]) {
  const complaints: (string | null)[] = [];
  const complaintOf = async (code: string) => {
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code });
    const [fault, { messages }] = await Promise.all([
      device.popErrorScope(),
      module.getCompilationInfo(),
    ]);
    const first = messages.find(({ type }) => type === "error") ?? messages[0];
    if (!first) return fault?.message ?? null;
    return `${first.message}\n  ${code.split("\n")[first.lineNum - 1]?.trim()}`;
  };
  const batch = 64;
  for (let start = 0; start < texts.length; start += batch) {
    complaints.push(...(await Promise.all(texts.slice(start, start + batch).map(complaintOf))));
  }
  return complaints;
}
