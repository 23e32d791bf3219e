# The verdicts on the post's claims.
from noiselevel.study.outputs import FORMATS


rule judge:
    input:
        whole_tables(STUDY.tables),
    output:
        "results/work/judge/{hash}/claims.md",
        "results/work/judge/{hash}/claims.rst",
    log:
        "results/logs/judge/{hash}.log",
    group:
        "report"
    conda:
        "../../envs/pandas.yaml"
    resources:
        **request(STUDY.need_to_write()),
    params:
        call=step(
            "judge",
            scalings=STUDY.scalings,
            figures=list(STUDY.figures),
            suffix=min(SETTINGS.figures.formats, key=FORMATS.index),  # of the files to link to
        ),
    message:
        "Judging the claims"
    shell:
        RUN_STEP


PUBLIC["claims.md"] = made_by("judge", "claims.md")
PUBLIC["work/claims.rst"] = made_by("judge", "claims.rst")  # the report's first page
