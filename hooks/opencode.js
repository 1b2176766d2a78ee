// Written by `shellguard connect opencode`. `shellguard disconnect opencode` removes it.
import { spawn } from "node:child_process";

const commands = {};
const guarded = new Set(["bash", "write", "edit", "multiedit", "apply_patch", "patch"]);

// Whatever goes wrong is a refusal.
function send(phase, event) {
  return new Promise((resolve) => {
    const fail = (why) => resolve({ decision: "block", reason: `shellguard: not run: the hook failed: ${why}` });
    const child = spawn("/bin/sh", ["-c", commands[phase]], { stdio: ["pipe", "pipe", "ignore"] });
    let output = "";
    child.stdout.on("data", (data) => (output += data));
    child.on("error", (error) => fail(error.message));
    child.on("close", (status, signal) => {
      try {
        resolve(JSON.parse(output));
      } catch {
        fail(signal ?? `status ${status}`);
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

export const Shellguard = async ({ client, directory }) => {
  const running = new Map();

  async function tell(phase, event) {
    const answer = await send(phase, { cwd: directory, ...event });
    if (answer.systemMessage) {
      client?.tui?.showToast({ body: { message: answer.systemMessage, variant: "warning" } })?.catch(() => {});
    }
    return answer;
  }

  async function finish(id) {
    const call = running.get(id);
    if (running.delete(id)) await tell("after", call);
  }

  return {
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!guarded.has(tool)) return;
      const call = { session_id: sessionID, tool_use_id: callID, tool_name: tool };
      const answer = await tell("before", { ...call, tool_input: args });
      if (answer.decision) throw new Error(answer.reason);
      running.set(callID, call);
    },
    "tool.execute.after": ({ callID }) => finish(callID),
    event: async ({ event: { type, properties } }) => {
      // A call that fails, or that the user rejects, has no "after".
      if (properties?.part?.state?.status === "error") await finish(properties.part.callID);
      if (type === "session.idle") await tell("rest", { session_id: properties.sessionID });
    },
  };
};
