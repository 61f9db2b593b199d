//! Column lineage of real files. The expected sources are model-derived: read from the XML, not from Samovar's output.

use crate::files::{get_corpus_directory, open_document};
use crate::index::{build_project, list_sources};

/// The files of one project, and for each of some columns its target, its name and its sources.
type Case = (&'static [&'static str], &'static [(&'static str, &'static str, &'static [&'static str])]);

const CASES: &[Case] = &[
    (
        &[
            "kettle-samples/transformations/transformation-executor/trans-executor-parent.ktr",
            "kettle-samples/transformations/transformation-executor/trans-executor-child.ktr",
        ],
        &[
            ("parent-results-log.txt", "test_id_calc", &["generated in Add sequence"]),
            ("child-log.txt", "test_string", &["generated in Data Grid"]),
            ("parent-main-log.txt", "test_id", &["generated in Add sequence"]),
        ],
    ),
    (
        &["PIH+apzu-etl/jobs/pentaho/openmrs/transforms/omrs_patient_identifier.ktr"],
        &[
            ("omrs_patient_identifier", "patient_id", &["patient.patient_id"]),
            ("omrs_patient_identifier", "uuid", &["patient_identifier.uuid"]),
            ("omrs_patient_identifier", "location", &["lookup_location.target_value"]),
            ("omrs_patient_identifier", "type", &["lookup_identifier_type.target_value"]),
        ],
    ),
    (
        &["PIH+pih-pentaho/transforms/import-into-omrs-patient-identifier.ktr"],
        &[
            ("omrs_patient_identifier", "patient_id", &["Script in Prefix IDs"]),
            ("omrs_patient_identifier", "identifier", &["patient_identifier.identifier"]),
        ],
    ),
    (
        &["UbiquisBI+GEM/transformations/dim_product.ktr"],
        // No hop leaves its Table input.
        &[("dim_product", "product", &["Caller in INPUT"]), ("dim_product", "product_number", &["Caller in INPUT"])],
    ),
    (
        &["fernandoabcampos+data-science-datawarehouse/aec-214.ktr"],
        &[
            ("IN_VALORES", "VARIABLE", &["generated in Row Normaliser"]),
            ("IN_VALORES", "FECHA", &["generated in aec-214"]),
            (
                "IN_VALORES",
                "ALTITUD",
                &[
                    "aec-214_2009.html_tabla.xls.Altitud (m)",
                    "aec-214_2010.html_tabla.xls.Altitud (m)",
                    "aec-214_2011.html_tabla.xls.Altitud (m)",
                    "aec-214_2012.html_tabla.xls.Altitud (m)",
                    "aec-214_2013.html_tabla.xls.Altitud (m)",
                ],
            ),
        ],
    ),
    (
        &["Sitra-Isaacus+VSSHP-Kettle-ETL/map/labra_tilaaja/labra_tilaaja_populate_table.ktr"],
        &[
            ("map.labra_tilaaja_tasot", "id", &["generated in Add sequence"]),
            ("map.labra_tilaaja_tasot", "taso_1_koodi", &["Tilaajat_lab_2015-08-27.txt.custorg1"]),
            (
                "map.labra_tilaaja_tasot",
                "tiedon_omistaja_koodi_id",
                &["Tilaajat_lab_2015-08-27.txt.VSSHP_boolean", "generated in Get Variables"],
            ),
        ],
    ),
    (
        &["lukehutton+pentaho-kettle-testing/repository/main/Greet The World.ktr"],
        &[
            ("${output.file}", "age", &["Caller in Get rows from result"]),
            ("${output.file}", "greeting", &["Caller in Get rows from result", "Script in Age based greeting"]),
        ],
    ),
    (
        &["thiagok2+parsifal-mec/etl/Review.ktr"],
        &[
            ("reviews_review", "author_id", &["auth_user.id"]),
            ("reviews_review", "id_sumarize", &["reviews_review.id"]),
            ("reviews_review", "population", &["reviews_review.population"]),
            ("reviews_review", "import_date", &["generated in Get system info"]),
        ],
    ),
    (
        &["PIH+apzu-etl/jobs/pentaho/malawi/transforms/mw_eid_visits.ktr"],
        &[
            ("mw_eid_visits", "visit_date", &["omrs_encounter.encounter_date"]),
            ("mw_eid_visits", "mother_status", &["omrs_obs.value_coded"]),
            ("mw_eid_visits", "next_appointment_date", &["omrs_obs.value_date"]),
        ],
    ),
    (
        &["mifos+bi/reports/standardReports/prpts/ExportToExcel/ppi-gen-ktr.ktr"],
        // The metadata step's fields describe a query that a variable holds.
        &[("ppi-gen.ktr", "final_xml", &["StepType in Get Stream Metadata", "ppi-ktr-template.ktr.line"])],
    ),
];

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn lineage_matches_the_sources_read_from_the_xml() {
    let mut mismatches = Vec::new();
    for (paths, columns) in CASES {
        let open_file = |path: &&'static str| (*path, open_document(&get_corpus_directory("files").join(path)));
        let project = build_project(&paths.iter().map(open_file).collect::<Vec<_>>());
        for (target, column, expected) in *columns {
            let actual = list_sources(&project, target, column);
            mismatches.extend((actual != *expected).then(|| format!("{}: {target}.{column}: {actual:?}", paths[0])));
        }
    }
    assert!(mismatches.is_empty(), "{mismatches:#?}");
}
