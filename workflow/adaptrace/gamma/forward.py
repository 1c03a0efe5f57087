"""A Wright-Fisher population with what the model leaves out: linkage, and changes of size."""

import numpy as np

from adaptrace.genetics.codes import STOP, Bytes
from adaptrace.stats.simd import Floats, Integers, inlined, kernel

_GENERATIONS_BETWEEN_CHECKS = 20


@inlined
def _fitness(codons: Bytes, ancestral: Bytes, effects: Floats, protein: Bytes) -> float:
    fitness = 1.0
    for site in range(len(codons)):
        if protein[codons[site]] != ancestral[site]:
            fitness *= effects[site]
    return fitness


@inlined
def _parent(fitness: Floats, size: int, best: float, rng: np.random.Generator) -> int:
    while True:
        chance = rng.random() * size
        if chance % 1 * best < fitness[int(chance)]:
            return int(chance)


@kernel
def evolve(
    root: Bytes,
    gammas: Floats,
    theta: float,
    kappa: float,
    rho: float,
    unit: int,
    sizes: Integers,
    protein: Bytes,
    rng: np.random.Generator,
) -> Bytes:
    """The last generation's (chromosomes, codons), from a population in which all have `root`.

    gamma, theta and rho are 2 `unit` times s and the rates of mutation and crossover per codon.
    Once no chromosome has a codon's ancestral amino acid, the first one's takes its place.
    """
    length = len(root)
    now, later = np.empty((2, sizes.max(), length), np.uint8)
    fitness, next_fitness = np.ones(sizes.max()), np.ones(sizes.max())
    now[:] = root
    ancestral, effects = protein[root], np.exp(gammas / (2 * unit))
    mutations, crossovers = theta * length / (2 * unit), rho * length / (2 * unit)
    to_mutation, to_crossover = rng.exponential(), rng.exponential()
    for generation in range(1, len(sizes)):
        size, best = sizes[generation - 1], fitness[: sizes[generation - 1]].max()
        for child in range(sizes[generation]):
            parent, own = _parent(fitness, size, best, rng), later[child]
            for site in range(length):
                own[site] = now[parent, site]
            to_mutation, to_crossover = to_mutation - mutations, to_crossover - crossovers
            is_new = to_mutation < 0 or to_crossover < 0
            while to_crossover < 0:
                to_crossover += rng.exponential()
                other, cut = _parent(fitness, size, best, rng), int(rng.random() * length)
                own[cut:] = now[other, cut:]
            while to_mutation < 0:
                to_mutation += rng.exponential()
                site, place = divmod(int(rng.random() * 3 * length), 3)
                chance = rng.random() * (2 + kappa)
                codon = own[site] ^ ((1 if chance < 1 else 3 if chance < 2 else 2) << 2 * place)
                own[site] = own[site] if protein[codon] == STOP else codon
            next_fitness[child] = (
                _fitness(own, ancestral, effects, protein) if is_new else fitness[parent]
            )
        now, later, fitness, next_fitness = later, now, next_fitness, fitness
        if generation % _GENERATIONS_BETWEEN_CHECKS == 0:
            _switch_ancestors(now[: sizes[generation]], ancestral, effects, protein, fitness)
    return np.ascontiguousarray(now[: sizes[-1]])


@kernel
def _switch_ancestors(
    population: Bytes, ancestral: Bytes, effects: Floats, protein: Bytes, fitness: Floats
) -> None:
    for site in range(len(ancestral)):
        for member in range(len(population)):
            if protein[population[member, site]] == ancestral[site]:
                break
        else:
            ancestral[site] = protein[population[0, site]]
            for member in range(len(population)):
                fitness[member] = _fitness(population[member], ancestral, effects, protein)
