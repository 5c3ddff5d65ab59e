// The protocol's lines, on standard input and output.

/** Gives each line to `answer` in turn, and all those of an `at_once` together. */
export async function serve(answer) {
  for await (const line of lines(process.stdin)) {
    const { requests } = JSON.parse(line);
    const racing = requests?.map((request) => answer(JSON.stringify(request)));
    console.log(racing ? `{"answers":[${await Promise.all(racing)}]}` : await answer(line));
  }
}

/** Node's readline would also split at U+2028. */
async function* lines(input) {
  let pending = "";
  for await (const chunk of input.setEncoding("utf8")) {
    const [first, ...others] = chunk.split("\n");
    pending += first;
    for (const next of others) {
      yield pending;
      pending = next;
    }
  }
}
