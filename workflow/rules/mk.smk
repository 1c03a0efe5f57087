for step in steps.named("fit_mk"):

    rule:
        """Fit and test every model."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(regression_mb(step), step, per_input_mb=4),
        params:
            **step.params,
        script:
            "../../scripts/fit_mk.py"


for step in steps.named("predict_mk"):

    rule:
        """Predict omega_a at each functional site."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **step.outputs,
        log:
            step.log,
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(regression_mb(step), step, per_input_mb=4),
        params:
            **step.params,
        script:
            "../../scripts/predict_mk.py"


for step in steps.named("plot_mk"):

    rule:
        """Draw the slopes, the correlations and the pooled estimates."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
        params:
            **step.params,
        script:
            "../../scripts/plot_mk.py"


for step in steps.named("plot_conservative"):

    rule:
        """Draw the estimates from GC-conservative changes beside those from all."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
        params:
            **step.params,
        script:
            "../../scripts/plot_conservative.py"


for step in steps.named("compare_mk"):

    rule:
        """Set the estimates beside the slopes that a simulation planted."""
        name:
            step.rule
        input:
            **step.inputs,
        output:
            **shown(step),
        log:
            step.log,
        conda:
            ENVIRONMENT
        resources:
            mem_mb=memory(500),
        params:
            **step.params,
        script:
            "../../scripts/compare_mk.py"
