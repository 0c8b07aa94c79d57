// The portal's only script. Every page works without it, except the button that recomputes a hash.

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

for (const panel of document.querySelectorAll("[data-hash]")) {
  const button = panel.querySelector("button");
  const status = panel.querySelector("[role=status]");
  button.hidden = false;
  button.addEventListener("click", async () => {
    if (!crypto.subtle) {
      status.textContent = "O navegador só calcula hashes em HTTPS. Baixe o texto exato e rode sha256sum.";
      return;
    }
    const computed = await sha256(panel.querySelector("pre").textContent);
    const same = computed === panel.dataset.hash;
    status.className = `veredito ${same ? "dentro" : "fora"}`;
    status.textContent = `${same ? "Confere" : "Não confere"}. O seu navegador calculou ${computed}`;
  });
}
