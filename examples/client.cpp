// A client of the line protocol (docs/protocol.md) for all four families, with no JSON library.
//
//     g++ -O2 -o client examples/client.cpp
//     mcoracle check resampler --command ./client --scheme systematic
//
// Replace the sampler of your family with a call to your own code.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <random>
#include <string>
#include <vector>

using Reals = std::vector<double>;
using Indices = std::vector<int>;

std::mt19937_64 rng;

// Some standard libraries' uniform_real_distribution can return 1.
double uniform() { return std::ldexp(rng() >> 11, -53); }

struct Law {
    Reals sums;
    Law(const double* weights, size_t size) : sums(size) {
        std::partial_sum(weights, weights + size, sums.begin());
    }
    Law(const Reals& weights) : Law(weights.data(), weights.size()) {}
    // The search ends at the last positive weight, in case rounding takes u up to 1.
    int at(double u) const {
        auto last = std::lower_bound(sums.begin(), sums.end(), sums.back());
        return std::upper_bound(sums.begin(), last, u * sums.back()) - sums.begin();
    }
    int draw() const { return at(uniform()); }
};

Indices systematic(const Law& weights, int n) {
    Indices ancestors(n);
    double u = uniform();
    for (int k = 0; k < n; k++) ancestors[k] = weights.at((k + u) / n);
    return ancestors;
}

Indices douc(const Reals& p, const Reals& q, const Law& first, const Law& second) {
    int x = first.draw(), y = second.draw();
    return {uniform() * p[x] * q[y] < p[y] * q[x] ? y : x, y};
}

struct Particles {
    double log_z;
    std::vector<Indices> paths;
    Reals weights;
};

// A bootstrap filter. Given a reference path, particle 0 follows it.
Particles filter(const Law& initial, const std::vector<Law>& moves, const Reals& potentials, int n,
                 const Reals& reference) {
    size_t states = initial.sums.size();
    Particles now{0, std::vector<Indices>(n), Reals(n, 1)};
    for (size_t t = 0; t < potentials.size() / states && now.log_z > -INFINITY; t++) {
        Law parents(now.weights);
        auto before = now.paths;
        for (int i = 0; i < n; i++) {
            bool pinned = i == 0 && !reference.empty();
            Indices& path = now.paths[i] = before[pinned ? 0 : parents.draw()];
            const Law& move = t ? moves[(t - 1) * states + path.back()] : initial;
            path.push_back(pinned ? reference[t] : move.draw());
            now.weights[i] = potentials[t * states + path.back()];
        }
        now.log_z += std::log(std::accumulate(now.weights.begin(), now.weights.end(), 0.0) / n);
    }
    return now;
}

// All numbers between a key and the next one, with nested lists flattened.
Reals field(const std::string& line, const std::string& key) {
    Reals numbers;
    size_t at = line.find('"' + key + "\":");
    if (at == std::string::npos) return numbers;
    for (char* c = const_cast<char*>(&line[at + key.size() + 3]); *c && *c != '"';)
        if (*c >= '0' && *c <= '9') numbers.push_back(std::strtod(c, &c));
        else c++;
    return numbers;
}

std::string json(int index) { return std::to_string(index); }

std::string json(double number) {
    char text[32];
    std::snprintf(text, sizeof text, "%.17g", number);
    return text;
}

std::string json(const std::string& text) { return text; }

template <class Item> std::string json(const std::vector<Item>& items) {
    std::string text;
    for (const Item& item : items) text += "," + json(item);
    return "[" + text.erase(0, 1) + "]";
}

int main() {
    std::ios::sync_with_stdio(false);
    std::cout << "{\"protocol\":1}" << std::endl;
    for (std::string line; std::getline(std::cin, line);) {
        auto is = [&](std::string name) { return line.find('"' + name + '"') != line.npos; };
        rng.seed(field(line, "seed")[0]);
        std::vector<std::string> results(field(line, "count")[0]);
        if (is("resampler")) {
            Law weights(field(line, "weights"));
            int n = field(line, "n")[0];
            for (auto& result : results) result = json(systematic(weights, n));
        } else if (is("coupling")) {
            Reals p = field(line, "p"), q = field(line, "q");
            Law first(p), second(q);
            for (auto& result : results) result = json(douc(p, q, first, second));
        } else {
            Law initial(field(line, "initial"));
            Reals rows = field(line, "transitions"), potentials = field(line, "potentials");
            Reals path = field(line, "path");
            std::vector<Law> moves;
            for (size_t at = 0, states = initial.sums.size(); at < rows.size(); at += states)
                moves.emplace_back(&rows[at], states);
            int n = field(line, "n")[0];
            for (auto& result : results) {
                Particles end = filter(initial, moves, potentials, n, path);
                Indices states;
                for (auto& each : end.paths) states.push_back(each.back());
                result = path.empty()
                    ? json(std::vector<std::string>{json(end.log_z), json(states), json(end.weights)})
                    : json(end.paths[Law(end.weights).draw()]);
            }
        }
        std::cout << "{\"results\":" << json(results) << "}" << std::endl;
    }
}
