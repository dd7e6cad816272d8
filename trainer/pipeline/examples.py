LABEL="label"
