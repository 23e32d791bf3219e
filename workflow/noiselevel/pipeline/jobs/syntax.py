"""A syntax tree as text that every version of Python writes alike, which `ast.dump` does not."""

import ast


def outline(node: object) -> str:
    """A syntax tree as text, without empty fields, since a new version of Python may add some."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Constant):
        return f"<{node.value!a}>"  # repr would depend on the version of Unicode
    if isinstance(node, list):
        return f"[{','.join(map(outline, node))}]"
    if isinstance(node, ast.JoinedStr):
        return f"f({_template(node)})"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = [
        f"{name}={outline(value)}"
        for name, value in ast.iter_fields(node)
        if value is not None and value != [] and name != "ctx"
    ]
    return f"{type(node).__name__}({','.join(fields)})"


def _template(node: ast.AST | None) -> str:
    """An f-string, or a format in one, as text that does not depend on how Python cut it up."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_template, node.values))
    if isinstance(node, ast.FormattedValue):
        return f"{{{outline(node.value)}!{node.conversion}:{_template(node.format_spec)}}}"
    if isinstance(node, ast.Constant):
        return str(node.value).encode(errors="surrogatepass").hex()
    return ""
