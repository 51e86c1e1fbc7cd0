from tests.hot.world import hot, problem, problems, root


def test_needs_come_from_depends_on_and_from_the_branches_taken():
    body = """
        parameters: {name: {type: string, default: d}}
        resources:
          a: {type: T::None}
          b: {type: T::None}
          c: {type: T::None}
          d: {type: T::None}
          e: {type: T::None}
          absent: {type: T::None, condition: false}
          it:
            type: T::None
            depends_on: [a, absent]
            metadata: {x: {get_attr: [{get_param: name}, y, {get_resource: e}]}}
            properties:
              x: {if: [false, {get_resource: b}, {if: [true, {get_attr: [c, y]}, {get_resource: absent}]}]}
    """
    needs = root(hot(body)).needs
    assert needs["it"] == {"a", "c", "d", "e"}
    assert list(needs) == ["a", "b", "c", "d", "e", "it"]


def test_a_type_waits_for_what_it_awaits():
    body = """
        resources:
          net: {type: OS::Neutron::Net}
          subnet: {type: T::Subnet, properties: {network: {get_resource: net}}}
          elsewhere: {type: T::Subnet, properties: {network: public}}
          server: {type: T::Server, properties: {flavor: a, networks: [network: {get_resource: net}]}}
    """
    assert root(hot(body)).needs["server"] == {"net", "subnet"}


def test_an_implied_need_never_closes_a_cycle():
    body = """
        resources:
          first: {type: T::Subnet, properties: {network: n}}
          second: {type: T::Subnet, properties: {network: n, name: {get_resource: server}}}
          server: {type: T::Server, properties: {flavor: a, networks: [network: n]}}
    """
    assert root(hot(body)).needs == {"first": set(), "second": {"server"}, "server": {"first"}}


def test_every_cycle_is_named():
    body = """
        resources:
          a: {type: T::None, depends_on: b}
          b: {type: T::None, properties: {x: {get_resource: c}}}
          c: {type: T::None, depends_on: a}
          d: {type: T::None, depends_on: d}
    """
    assert problems(hot(body)) == [
        "template:3: resources.a: these resources wait for each other: a -> b -> c -> a.",
        "template:6: resources.d: these resources wait for each other: d -> d.",
    ]


def test_a_resource_that_its_condition_leaves_out_cannot_be_read():
    body = "resources: {a: {type: T::None, condition: false}, b: {type: T::None, metadata: {x: {get_resource: a}}}}"
    assert "is left out by its condition" in problem(hot(body))


def test_the_name_of_a_resource_cannot_come_from_another():
    body = "resources: {a: {type: T::None}, b: {type: T::None, metadata: {x: {get_resource: {get_attr: [a, x]}}}}}"
    assert "must be known before anything is made" in problem(hot(body))


def test_a_long_chain_needs_no_recursion():
    resources = {f"r{n}": {"type": "T::None", "depends_on": f"r{n + 1}"} for n in range(3000)}
    template = {"heat_template_version": "rocky", "resources": resources | {"r3000": {"type": "T::None"}}}
    assert root(template).needs["r0"] == {"r1"}
