// Hands a table to the browser as a CSV file.

/** @param {Maybe<string | number>} value */
function cell(value) {
    if (typeof value !== "string")
        return value != null && Number.isFinite(value) ? String(Number(value.toFixed(6))) : "";
    // A spreadsheet would take it for a formula.
    const text = /^[\s=+\-@]/.test(value) ? `'${value}` : value;
    return /[",;\t\r\n]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
}

/**
 * @param {string} name
 * @param {Maybe<string | number>[][]} rows
 */
export function downloadCsv(name, rows) {
    // Without the mark, Excel reads UTF-8 as something else.
    const text = `\ufeff${rows.map(row => `${row.map(cell).join(",")}\r\n`).join("")}`;
    const link = document.createElement("a");
    link.download = name;
    link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
