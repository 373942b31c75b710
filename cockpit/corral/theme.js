// Follows the choice of light or dark that Cockpit's own menu has.

export function followTheme() {
    const system = window.matchMedia("(prefers-color-scheme: dark)");
    const apply = (style = localStorage.getItem("shell:style") ?? "auto") => {
        const isDark = style === "dark" || (style === "auto" && system.matches);
        document.documentElement.classList.toggle("dark", isDark);
    };
    window.addEventListener("storage", () => apply());
    window.addEventListener("cockpit-style",
                            event => apply(/** @type {CustomEvent} */ (event).detail.style));
    system.addEventListener("change", () => apply());
    apply();
}
