use geo::{Distance, Geodesic, Point};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::value::OwnedValue;

/// The length of one degree along the equator, and of one along a meridian from there and to a pole.
const DEGREE: [f64; 3] = [111_319.49, 110_574.39, 111_693.86];

fn json(kind: &str, coordinates: &str) -> OwnedValue {
    OwnedValue::from_json(&format!(r#"{{"type": "{kind}", "coordinates": {coordinates}}}"#))
        .unwrap()
}

fn shape(kind: &str, coordinates: &str) -> Geometry {
    Geometry::read(json(kind, coordinates).get()).unwrap()
}

fn point(longitude: f64, latitude: f64) -> Geometry {
    shape("Point", &format!("[{longitude}, {latitude}]"))
}

#[track_caller]
fn assert_apart(a: &Geometry, b: &Geometry, metres: f64, slack: f64) {
    for found in [
        relations::distance(a, b, &Canceller::default()),
        relations::distance(b, a, &Canceller::default()),
    ] {
        assert!((found - metres).abs() <= slack, "{found} is not {metres}");
        assert!(relations::is_within(a, b, found + TOLERANCE, &Canceller::default()));
        assert!(
            found < 1.0 || !relations::is_within(a, b, found - TOLERANCE, &Canceller::default())
        );
    }
}

#[test]
fn distances_are_the_published_ones() {
    // Flinders Peak to Buninyong, the usual worked example of Vincenty's formulae.
    let (peak, hill) =
        (point(144.424_867_89, -37.951_033_42), point(143.926_495_53, -37.652_821_14));
    assert_apart(&peak, &hill, 54_972.271, 0.01);
}

#[test]
fn the_antimeridian_and_the_poles_are_ordinary_places() {
    assert_apart(&point(179.5, 0.0), &point(-179.5, 0.0), DEGREE[0], 0.1);
    assert_apart(&point(10.0, 90.0), &point(-70.0, 90.0), 0.0, 1e-6);
    assert_apart(&point(0.0, 90.0), &point(0.0, -90.0), 20_003_931.46, 1.0);
    assert_apart(&shape("linestring", "[[170, 0], [-170, 0]]"), &point(180.0, 1.0), DEGREE[1], 0.1);
    assert_apart(&shape("linestring", "[[0, 80], [180, 80]]"), &point(90.0, 89.0), DEGREE[2], 0.1);

    let fiji = shape("polygon", "[[[176, -20], [-178, -20], [-178, -15], [176, -15], [176, -20]]]");
    assert!(relations::is_inside(&point(-179.0, -17.0), &fiji, &Canceller::default()));
    assert!(!relations::is_inside(&point(0.0, -17.0), &fiji, &Canceller::default()));
    let arctic = shape("polygon", "[[[0, 70], [120, 70], [-120, 70], [0, 70]]]");
    assert!(relations::is_inside(&point(45.0, 90.0), &arctic, &Canceller::default()));
}

#[test]
fn a_boundary_or_a_hole_is_not_inside() {
    let rings = "[[[0,0], [9,0], [9,9], [0,9], [0,0]], [[4,4], [5,4], [5,5], [4,5], [4,4]]]";
    let frame = shape("polygon", rings);
    for (other, is_inside, touches) in [
        (point(1.0, 1.0), true, true),
        (point(3.0, 0.0), false, true),
        (point(4.5, 4.5), false, false),
        (shape("linestring", "[[1, 1], [8, 1]]"), true, true),
        (shape("linestring", "[[1, 4.5], [8, 4.5]]"), false, true),
        (shape("linestring", "[[-1, 2], [10, 2]]"), false, true),
        (shape("multipoint", "[[1, 1], [20, 20]]"), false, true),
        (shape("polygon", "[[[3, 3], [8, 3], [3, 8], [3, 3]]]"), false, true),
        (shape("polygon", "[[[-9, -9], [40, -9], [-9, 40], [-9, -9]]]"), false, true),
    ] {
        assert_eq!(relations::is_inside(&other, &frame, &Canceller::default()), is_inside);
        assert_eq!(
            relations::distance(&other, &frame, &Canceller::default()) <= TOLERANCE,
            touches
        );
    }
}

#[test]
fn malformed_geometries_are_refused() {
    for (kind, coordinates) in [
        ("point", "[0]"),
        ("point", "[181, 0]"),
        ("point", "[0, NaN]"),
        ("point", "[0, \"1\"]"),
        ("circle", "[0, 0]"),
        ("multipoint", "[]"),
        ("linestring", "[[0, 0]]"),
        ("linestring", "[[0, 0], [180, 0]]"),
        ("polygon", "[[[0, 0], [1, 0], [1, 1], [0, 1]]]"),
        ("polygon", "[[[0, 0], [120, 0], [-120, 0], [0, 0]]]"),
    ] {
        assert!(index_cell(json(kind, coordinates).get(), false).is_err(), "{coordinates}");
    }
    assert!(index_cell(json("multipoint", "[[0, 0]]").get(), true).is_err());
}

#[test]
fn a_search_leaves_out_what_is_far_away() {
    let ranges = cell_ranges(json("point", "[2.35, 48.85]").get(), 1000.0).unwrap();
    let far = index_cell(json("point", "[2.45, 48.85]").get(), true).unwrap().unwrap();
    assert!(ranges.len() < 60 && !ranges.iter().any(|range| range.contains(&far)));
}

/// A point, often at a pole or on the antimeridian.
fn place() -> impl Strategy<Value = (f64, f64)> {
    let seam = |end: f64| prop_oneof![-end..end, -end..end, Just(end), Just(-end), Just(0.0)];
    (seam(180.0), seam(90.0))
}

/// A point, a line or a triangle within `spread` degrees of a place.
fn near((longitude, latitude): (f64, f64), spread: f64) -> impl Strategy<Value = OwnedValue> {
    let position = (-spread..spread, -spread..spread).prop_map(move |(east, north)| {
        let wrapped = (longitude + east + 180.0).rem_euclid(360.0) - 180.0;
        format!("[{wrapped}, {}]", (latitude + north).clamp(-90.0, 90.0))
    });
    prop::collection::vec(position, 1..=3).prop_map(|positions| match &positions[..] {
        [a, b, c] => json("polygon", &format!("[[{a}, {b}, {c}, {a}]]")),
        [a, b] => json("linestring", &format!("[{a}, {b}]")),
        _ => json("point", &positions[0]),
    })
}

fn neighbours() -> impl Strategy<Value = [OwnedValue; 2]> {
    (place(), -7.0..1.8).prop_flat_map(|(at, scale)| [(); 2].map(|()| near(at, 10_f64.powf(scale))))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn points_are_as_far_apart_as_on_the_ellipsoid(a in place(), b in place()) {
        let expected = Geodesic.distance(Point::from(a), Point::from(b));
        assert_apart(&point(a.0, a.1), &point(b.0, b.1), expected, 1.0);
    }

    #[test]
    fn a_search_finds_every_geometry_within_its_margin([stored, search] in neighbours()) {
        let [a, b] = [&stored, &search].map(|it| Geometry::read(it.get()).unwrap());
        let ranges = cell_ranges(search.get(), relations::distance(&a, &b, &Canceller::default())).unwrap();
        let cell = index_cell(stored.get(), false).unwrap().unwrap();
        prop_assert!(ranges.iter().any(|range| range.contains(&cell)));
        prop_assert!(ranges.is_sorted_by(|a, b| a.end() < b.start()));
    }
}
