rule claims:
    """Decide each checkable statement of the papers."""
    input:
        stage(
            "claims",
            pick(INVERSION, "lens"),
            table1="results/delay/table1.parquet",
            paired=rules.paired.output,
            **rules.flux_accuracy.output,
            **rules.scene.output,
            **rules.reconstruction.output,
            sweeps="results/inversion/ga_sweeps.parquet",
            scans="results/inversion/lens_scans.parquet",
            lens_genes=rules.lens_genes.output,
            grid="results/inversion/lens_grid.parquet",
            powell=rules.powell.output,
            solvers=rules.solvers.output.table,
            variants="results/inversion/ga_variants.parquet",
            variant_lens_genes=rules.variant_lens_genes.output,
        ),
    output:
        "results/claims.parquet",
    log:
        "logs/claims.log",
    conda:
        ENVIRONMENT
    shell:
        RUN_STAGE


rule report:
    """Every table and figure in one offline page."""
    input:
        stage(
            "report",
            {"is_default": all(SETTINGS[paper] == DEFAULTS[paper] for paper in ("delay", "inversion"))},
            claims=rules.claims.output,
            table1="results/delay/table1.parquet",
            table1_blind="results/delay/table1_blind.parquet",
            paired=rules.paired.output,
            solvers=rules.solvers.output.table,
            **rules.flux_accuracy.output,
            variants="results/inversion/ga_variants.parquet",
            systems="results/systems.parquet",
            survey="results/survey.parquet",
            h0=rules.combine_h0.output.parquet if QUASARS else [],
            h0_combined=rules.combine_h0.output.combined if QUASARS else [],
            row_figures=row_figures("systems", "survey"),
            figures=[
                *rules.plot_delays.output,
                *rules.plot_sources.output,
                *rules.plot_sweeps.output,
                *rules.plot_scans.output,
                *rules.plot_searches.output,
                *rules.plot_solvers.output,
                *rules.plot_variants.output,
            ],
        ),
    output:
        report("results/report.html", category="Report"),
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    shell:
        RUN_STAGE
