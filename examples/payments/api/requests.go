package api

type walletRequest struct {
	Wallet string `json:"wallet"`
}

func (r walletRequest) valid() bool { return r.Wallet != "" }

type amountRequest struct {
	Wallet string `json:"wallet"`
	Amount int64  `json:"amount"`
}

func (r amountRequest) valid() bool { return r.Wallet != "" && r.Amount > 0 }

type paymentRequest struct {
	amountRequest
	ExternalID string `json:"external_id"`
}

func (r paymentRequest) valid() bool { return r.amountRequest.valid() && r.ExternalID != "" }

type transferRequest struct {
	amountRequest
	To string `json:"to"`
}

func (r transferRequest) valid() bool { return r.amountRequest.valid() && r.To != "" }

type payoutRequest struct {
	amountRequest
	Reference string `json:"reference"`
	IBAN      string `json:"iban"`
}

func (r payoutRequest) valid() bool {
	return r.amountRequest.valid() && r.Reference != "" && r.IBAN != ""
}

type depositEvent struct {
	amountRequest
	EventID string `json:"event_id"`
}

func (r depositEvent) valid() bool { return r.amountRequest.valid() && r.EventID != "" }
