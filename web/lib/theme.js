/** The light or dark theme: the system's preference, unless the user overrides it. */

const systemDark = matchMedia("(prefers-color-scheme: dark)");

export function getTheme() {
  const selected = localStorage.getItem("theme") ?? (systemDark.matches ? "dark" : "light");
  return selected === "dark" ? "dark" : "light";
}

/**
 * Makes `button` switch themes. The window gets "themechange" each time.
 * @param {Element} button
 */
export function initThemeToggle(button) {
  const applyTheme = () => {
    document.documentElement.dataset.theme = getTheme();
    button.textContent = getTheme() === "dark" ? "Light" : "Dark";
    button.setAttribute("aria-label", `${button.textContent} theme`);
    dispatchEvent(new Event("themechange"));
  };
  button.addEventListener("click", () => {
    const dark = getTheme() !== "dark";
    if (dark === systemDark.matches) localStorage.removeItem("theme");
    else localStorage.setItem("theme", dark ? "dark" : "light");
    applyTheme();
  });
  systemDark.addEventListener("change", applyTheme);
  applyTheme();
}
