"""A table of text cells as LaTeX."""

import pandas as pd

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def latex_table(table: pd.DataFrame, caption: str) -> str:
    def line(cells: tuple[object, ...]) -> str:
        return " & ".join(str(cell).translate(ESCAPES) for cell in cells) + r" \\"

    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}\centering\small",
        rf"\caption{{{caption.translate(ESCAPES)}}}",
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
        r"\toprule",
        line(("", *table.columns)),
        r"\midrule",
        *map(line, table.itertuples(name=None)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
