// The node's JSON API. A token is kept for this tab only.

export class NeedsToken extends Error {}

export const hasToken = () => sessionStorage.getItem("token") !== null;
export const setToken = (token) => sessionStorage.setItem("token", token.trim().replace(/[^ -~]/g, "?"));

export async function get(path, seconds = 10) {
  const response = await fetch(`api/v1/${path}`, {
    headers: hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {},
    signal: AbortSignal.timeout(seconds * 1000),
  }).catch(() => {
    throw new Error("this node does not answer");
  });
  if (response.status === 401) throw new NeedsToken("the token is missing or wrong");
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}
