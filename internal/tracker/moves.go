package tracker

import "github.com/readiness/readiness/health"

// The moves that records share.
var (
	moveToRaised = &move{health.KindProblem, health.Clear, health.Raised}
	moveToClear  = &move{health.KindProblem, health.Raised, health.Clear}
	moveToPass   = &move{health.KindProbe, health.Fail, health.Pass}
	moveToFail   = &move{health.KindProbe, health.Pass, health.Fail}

	statusMoves = everyMove(health.KindStatus, statusWords[:])
	healthMoves = everyMove(health.KindHealth, States)
)

// everyMove returns the moves between words, indexed by from and then to.
func everyMove[W ~string](kind health.Kind, words []W) [][]move {
	moves := make([][]move, len(words))
	for i, from := range words {
		for _, to := range words {
			moves[i] = append(moves[i], move{kind, string(from), string(to)})
		}
	}
	return moves
}
